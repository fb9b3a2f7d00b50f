"""From a job's files to a vocabulary and a file of word ids."""

from collections.abc import Sequence

import numpy as np

from wordkiln.core.context import JobContext, Progress
from wordkiln.core.specs.job import Job
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Ids
from wordkiln.jit.strings import ABSENT
from wordkiln.runtime.sharding import Mapper, Threads
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.ranking import most_frequent
from wordkiln.training.corpus.collocations import join_phrases, learn_phrases
from wordkiln.training.corpus.counting import no_words, tokenize_files
from wordkiln.training.corpus.encoded import Corpus
from wordkiln.training.corpus.id_text import IdText


def prepare_corpus(
    job: Job,
    context: JobContext,
    *,
    min_count: int,
    max_vocab: int | None,
    threads: int,
    pipeline: TextPipeline | None = None,
    known: Sequence[str] = (),
    mapper: Mapper | None = None,
    keep_empty: bool = False,
) -> Corpus:
    """Return the corpus, with words by falling count, ties by word. `mapper` replaces threads.

    When fine-tuning, `pipeline` is the base's, and learns no phrases; `known` are the base's
    words, which come first and stay whatever their counts. With `keep_empty`, a document with no
    token keeps its place.
    """
    mapper = mapper or Threads(threads)
    inherited, pipeline = pipeline, pipeline or TextPipeline(job.text)
    text = tokenize_files(job, context, pipeline, mapper, threads)
    if inherited is None and job.text.phrases:
        phrases = learn_phrases(text, job.text.phrases, mapper, context.monitor)
        pipeline = pipeline.with_phrases(phrases)
    else:
        for found in pipeline.phrases.passes:
            join_phrases(text, found)

    context.monitor.report(Progress("counting", 0))
    counts = text.counts()
    if not counts.any():
        raise no_words(job)
    new_ids = _known_ids(text, pipeline, known)
    room = None if max_vocab is None else max(0, max_vocab - len(known))
    candidates = np.flatnonzero((new_ids == ABSENT) & (counts >= max(min_count, 1)))
    chosen = most_frequent(text.words.spans(), candidates, counts, room)
    words = text.words.spans().select(chosen).strings()
    new_ids[chosen] = np.arange(len(known), len(known) + len(words))
    if not counts[new_ids != ABSENT].any():
        raise _nothing_left(int(counts.max()), min_count, max_vocab)

    counts, frequencies, documents = text.finish(new_ids, len(known) + len(words), keep_empty)
    return Corpus(pipeline, [*known, *words], counts, frequencies, documents, text.release())


def _known_ids(text: IdText, pipeline: TextPipeline, known: Sequence[str]) -> Ids:
    """Map each word of the text to a known word: itself, or else the first that folds to it."""
    if not known:
        return np.full(len(text.words), ABSENT, np.int32)
    words = text.words.spans().strings()
    places = dict(zip(words, range(len(words)), strict=True))
    new_ids = np.full(len(words), ABSENT, np.int32)
    unused = []
    for index, word in enumerate(known):
        if word in places:
            new_ids[places.pop(word)] = index
        else:
            unused.append(index)
    for index in unused:
        for spelling in pipeline.foldings(known[index]):
            if spelling in places:
                new_ids[places.pop(spelling)] = index
    return new_ids


def _nothing_left(highest: int, min_count: int, max_vocab: int | None) -> InvalidInput:
    if highest < min_count:
        return InvalidInput(
            f"No word reaches min_count ({min_count:,}): the highest count is {highest:,}. Lower "
            "params.min_count, or add text.",
            param="params.min_count",
        )
    return InvalidInput(
        f"The base's words fill max_vocab ({max_vocab}), and the text has none of them. Raise "
        "params.max_vocab.",
        param="params.max_vocab",
    )
