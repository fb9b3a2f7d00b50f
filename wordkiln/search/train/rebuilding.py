"""Analysing an index's stored text again. Its passages, and so their encoder's vectors, stay."""

import numpy as np

from wordkiln.core.context import JobContext, Progress
from wordkiln.jit.arrays import Ids
from wordkiln.jit.strings import END
from wordkiln.search.documents import DocumentStore
from wordkiln.search.spec import IndexJob
from wordkiln.search.train.passages import searched_text
from wordkiln.search.train.spool import RaggedSpool, row_ranges
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import Spans, as_block
from wordkiln.text.tables import Interner

_SAMPLED_PASSAGES = 1000


def sample_of(store: DocumentStore) -> str:
    count = int(store.passages[-1])
    some = range(0, count, 1 + count // _SAMPLED_PASSAGES)
    return "\n".join(store.texts(some, [at + 1 for at in some]))


def analyzed_again(
    store: DocumentStore, pipeline: TextPipeline, job: IndexJob, context: JobContext
) -> DocumentStore:
    def analyze(passages: tuple[int, int]) -> tuple[int, Spans]:
        first, last = passages
        texts = store.texts(range(first, last), range(first + 1, last + 1))
        cited = zip(texts, map(store.stored_citation, range(first, last)), strict=True)
        searched = (searched_text(text, own) if own else text for text, own in cited)
        return last, Spans.of(pipeline.words(as_block(searched)))

    words, tokens = Interner(), RaggedSpool(context.scratch, np.int32)
    for done, spans in context.mapper(job.params.threads)(
        analyze, row_ranges(store.arrays["text_bounds"])
    ):
        context.monitor.report(Progress("analysing", done / store.passages[-1]))
        ids: Ids = words.add(spans)
        tokens.append(ids, np.diff(np.flatnonzero(ids == END), prepend=-1))
    arrays = {"tokens": tokens.values.array(), "tokens_bounds": tokens.bounds.array()}
    return DocumentStore({**store.arrays, **arrays, **words.finish().arrays("words")})
