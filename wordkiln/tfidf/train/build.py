"""Fitting a sparse model: count terms, choose among them, and put them in columns."""

import time
from functools import partial

import numpy as np

from wordkiln.core.context import Built, JobContext, Monitor, Progress
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Counts
from wordkiln.runtime.resources import available_cores
from wordkiln.runtime.sharding import Mapper
from wordkiln.text.kernels.word_rows import checksums
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.ranking import alphabetical, most_frequent
from wordkiln.text.streams import Spans
from wordkiln.text.tables import StringTable
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.tfidf.analyzer import Analyzer
from wordkiln.tfidf.spec import DocumentCount, TfidfJob, TfidfParams
from wordkiln.tfidf.train.term_counts import TermCounts, count_block
from wordkiln.tfidf.weights import store_sparse
from wordkiln.training.corpus import reading
from wordkiln.training.corpus.collocations import learn_phrases
from wordkiln.training.corpus.counting import no_words, tokenize_files
from wordkiln.training.corpus.pruning import Pruner

_CHARS_A_WORD = 4


def build(job: TfidfJob, context: JobContext) -> Built:
    params, pipeline = job.params, TextPipeline(job.text)
    mapper = context.mapper(params.threads)
    _warn_of_unused_settings(job, context.monitor)
    if job.text.phrases and params.analyzer == "word":
        text = tokenize_files(job, context, pipeline, mapper, params.threads or available_cores())
        phrases = learn_phrases(text, job.text.phrases, mapper, context.monitor)
        pipeline = pipeline.with_phrases(phrases)
        del text

    counted = _count_terms(job, context, Analyzer(pipeline, params), mapper)
    if not counted.total:
        raise _no_terms(job, counted.documents)
    context.monitor.report(Progress("choosing terms", 0))
    seen, documents, total = counted.terms.close(), counted.documents, counted.total
    if params.vocabulary:
        columns = _listed(seen, counted, context.monitor)
    else:
        columns = _chosen(seen, counted, params)
    terms = StringTable.of_distinct(seen.select(columns))
    counts, frequencies = counted.counts()[columns], counted.document_frequencies()[columns]
    del seen, counted  # Their memory serves the arrays that follow.
    vocabulary = _vocabulary(terms, counts, frequencies, documents)
    arrays = store_sparse(pipeline, params, vocabulary, terms, total / documents)
    metrics = {"documents": documents, "tokens": total}
    return Built(arrays, len(columns), len(columns), metrics)


def _vocabulary(
    terms: StringTable, counts: Counts, frequencies: Counts, documents: int
) -> Vocabulary:
    """Return the same terms, without the separator after each."""
    stream, ends, _ = terms.parts
    text, bounds = np.delete(stream, ends[1:] - 1), ends - np.arange(len(ends))
    return Vocabulary.of_text(text, bounds, checksums(text, bounds), counts, frequencies, documents)


def _count_terms(
    job: TfidfJob, context: JobContext, analyzer: Analyzer, mapper: Mapper
) -> TermCounts:
    shortest, longest = job.params.ngram_range
    density = (longest - shortest + 1) * (1 if job.params.analyzer == "word" else _CHARS_A_WORD)
    blocks = reading.BlockReader(job, context, block_chars=max(1, reading.BLOCK_CHARS // density))
    counted = TermCounts(job.params.fixed_terms)
    pruner, started = Pruner(counted), time.perf_counter()
    context.monitor.report(Progress("counting", 0))
    for block in mapper(partial(count_block, analyzer), blocks):
        counted.add(block)
        if not job.params.vocabulary:
            pruner.make_room(counted.terms.bytes_used)
        speed = counted.total / (time.perf_counter() - started)
        context.monitor.report(Progress("counting", blocks.fraction, speed))
    pruner.warn_if_pruned(context.monitor)
    return counted


def _chosen(terms: Spans, counted: TermCounts, params: TfidfParams) -> Counts:
    """Return the terms that pass the filters, in alphabetical order."""
    frequencies, documents = counted.document_frequencies(), counted.documents
    low = params.min_df.of(documents) if params.min_df else 0
    high = params.max_df.of(documents) if params.max_df else documents
    kept = np.flatnonzero((frequencies >= low) & (frequencies <= high))
    if not len(kept):
        raise _all_filtered(params, frequencies, low, high, documents)
    if params.max_features:
        merits = frequencies if params.binary else counted.counts()
        kept = most_frequent(terms, kept, merits, params.max_features)
    return alphabetical(terms, kept)


def _listed(terms: Spans, counted: TermCounts, monitor: Monitor) -> Counts:
    unseen = np.flatnonzero(counted.counts() == 0)
    if len(unseen):
        examples = ", ".join(map(repr, terms.select(unseen[:5]).strings()))
        monitor.warn(
            f"The text never has {len(unseen):,} of the terms in params.vocabulary, such as "
            f"{examples}. Terms are matched as written, against text in its folded form."
        )
    return np.arange(len(counted.terms))


def _warn_of_unused_settings(job: TfidfJob, monitor: Monitor) -> None:
    params = job.params
    if params.analyzer != "word":
        for name in ("stop_words", "user_words", "phrases"):
            if getattr(job.text, name):
                monitor.warn(f"text.{name} has no effect on the {params.analyzer} analyzer.")
    if params.vocabulary:
        for name in ("min_df", "max_df", "max_features"):
            if getattr(params, name):
                monitor.warn(f"params.{name} has no effect when params.vocabulary is given.")


def _no_terms(job: TfidfJob, documents: int) -> InvalidInput:
    shortest = job.params.ngram_range[0]
    if not documents or shortest == 1:
        return no_words(job)
    units = "tokens left" if job.params.analyzer == "word" else "characters"
    return InvalidInput(
        f"No document has {shortest} {units}, the fewest that ngram_range allows in a term. "
        "Lower params.ngram_range, or check the job's text settings.",
        param="params.ngram_range",
    )


def _all_filtered(
    params: TfidfParams, frequencies: Counts, low: float, high: float, documents: int
) -> InvalidInput:
    rare, common = int((frequencies < low).sum()), int((frequencies > high).sum())
    causes = []
    if rare:
        causes.append(f"min_df removed {rare:,} found in fewer than {low:g} (lower it)")
    if common:
        causes.append(f"max_df removed {common:,} found in more than {high:g} (raise it)")
    message = f"No terms are left. Of {documents:,} documents, {' and '.join(causes)}."
    if common and params.max_df == DocumentCount(count=1):
        message += ' For every document, write max_df as {"ratio": 1}.'
    return InvalidInput(message, param="params.min_df" if rare else "params.max_df")
