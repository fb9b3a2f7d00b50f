"""Analysing an index's stored text again. Its passages, and so their encoder's vectors, stay."""

import numpy as np

from wordkiln.jit.arrays import Ids
from wordkiln.jit.strings import END
from wordkiln.search.documents import DocumentStore
from wordkiln.search.writing.passages import searched_text
from wordkiln.search.writing.spool import RaggedSpool, Workspace, row_ranges
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import Spans, as_block
from wordkiln.text.tables import Interner

_SAMPLED_PASSAGES = 1000


def sample_of(stores: list[DocumentStore]) -> list[str]:
    """Return passages taken evenly from the stores that have their text."""
    stores = [store for store in stores if store.has_text]
    step = 1 + sum(int(store.passages[-1]) for store in stores) // _SAMPLED_PASSAGES
    firsts = (range(0, store.passages[-1], step) for store in stores)
    return [
        text
        for store, some in zip(stores, firsts, strict=True)
        for text in store.texts(some, [at + 1 for at in some])
    ]


def analyzed_again(store: DocumentStore, pipeline: TextPipeline, space: Workspace) -> DocumentStore:
    def analyze(passages: tuple[int, int]) -> tuple[int, Spans]:
        first, last = passages
        texts = store.texts(range(first, last), range(first + 1, last + 1))
        cited = zip(texts, map(store.stored_citation, range(first, last)), strict=True)
        searched = (searched_text(text, own) if own else text for text, own in cited)
        return last, Spans.of(pipeline.words(as_block(searched)))

    words, tokens = Interner(), RaggedSpool(space.scratch, np.int32)
    for done, spans in space.mapper(analyze, row_ranges(store.arrays["text_bounds"])):
        space.report("analysing", done / store.passages[-1])
        ids: Ids = words.add(spans)
        tokens.append(ids, np.diff(np.flatnonzero(ids == END), prepend=-1))
    arrays = {"tokens": tokens.values.array(), "tokens_bounds": tokens.bounds.array()}
    return DocumentStore({**store.arrays, **arrays, **words.finish().arrays("words")})
