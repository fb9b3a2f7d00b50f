"""Documents on their way into a segment: new ones, or those that an older segment has left."""

from collections.abc import Iterator, Mapping, Sequence
from operator import add
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats
from wordkiln.search.documents import DocumentStore
from wordkiln.search.segment import PART_PREFIX, PASSAGE_KEYS, LiveSegment, Segment
from wordkiln.search.writing.collection import Collection
from wordkiln.search.writing.spool import Spool, Workspace, row_ranges
from wordkiln.vectors.encoder import Encoder
from wordkiln.vectors.matrices import Matrix

_ROWS_AT_ONCE = 4096


class Embedded(NamedTuple):
    """One model's vectors of some passages."""

    rows: Matrix
    starts: Counts
    """Passage p has the rows from `starts[p]` up to `starts[p + 1]`."""
    keys: Array | None = None
    """For a pretrained encoder: the hash of each passage's text, by which its rows are reused."""

    @classmethod
    def of(cls, segment: Segment, prefix: str) -> "Embedded":
        table, keys = segment.tables[prefix], segment.arrays.get(PASSAGE_KEYS)
        return cls(table.rows, table.starts, keys if prefix == PART_PREFIX else None)


class Draft(NamedTuple):
    store: DocumentStore
    kept: Array
    """The mask of the documents that go into the segment."""
    vectors: Mapping[str, Embedded]
    """By the prefix of their arrays."""

    @classmethod
    def of(cls, live: LiveSegment) -> "Draft":
        segment = live.segment
        return cls(segment.store, live.mask, {p: Embedded.of(segment, p) for p in segment.tables})


def joined_documents(drafts: Sequence[Draft], has_text: bool, space: Workspace) -> DocumentStore:
    if len(drafts) == 1 and "postings_norms" not in drafts[0].store.arrays:
        return drafts[0].store  # It is new, so it is whole and has nothing but its documents.
    names = [name for draft in drafts for name in draft.store.field_names]
    joined = Collection(space.scratch, names, has_text)
    for draft in drafts:
        joined.copy(draft.store, draft.kept, space.monitor)
    return joined.finish()


def joined_vectors(drafts: Sequence[Draft], prefix: str, space: Workspace) -> Embedded:
    if len(drafts) == 1 and drafts[0].kept.all():
        return drafts[0].vectors[prefix]
    matrix, sizes, keys = Spool(space.scratch, np.float32), [np.zeros(1, np.int64)], []
    for store, documents, vectors in drafts:
        own, passages = vectors[prefix], documents.repeat(np.diff(store.passages))
        counts = np.diff(own.starts)
        kept = passages.repeat(counts)
        for first in range(0, len(kept), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            matrix.append(own.rows[some][kept[some]])
        sizes.append(counts[passages])
        keys += [] if own.keys is None else [own.keys[passages]]
    rows = matrix.array().reshape(-1, own.rows.shape[1])
    return Embedded(rows, np.cumsum(np.concatenate(sizes)), np.concatenate(keys) if keys else None)


def embed_texts(store: DocumentStore, encoder: Encoder, space: Workspace) -> Embedded:
    """Return the passages' vectors from a word table, which tokenises them itself."""

    def embed(passages: tuple[int, int]) -> Floats:
        first, last = passages
        texts = store.texts(range(first, last), range(first + 1, last + 1))
        contexts = store.contexts(range(first, last))
        return encoder.encode([*map(add, contexts, texts)], "document").vectors

    blocks = space.mapper(embed, row_ranges(store.token_bounds, 1 << 17))
    return gathered(blocks, (int(store.passages[-1]), encoder.dim), space)


def gathered(blocks: Iterator[Floats], shape: tuple[int, int], space: Workspace) -> Embedded:
    """Return the vectors of passages that have one row each."""
    matrix = Spool(space.scratch, np.float32)
    for block in blocks:
        matrix.append(block)
        space.report("embedding", matrix.size / shape[0] / shape[1])
    return Embedded(matrix.array().reshape(shape), np.arange(shape[0] + 1))
