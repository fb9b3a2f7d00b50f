"""The pretrained encoder's vectors of an index's passages, of which none is encoded twice."""

import hashlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.jit.arrays import Array, Counts, Floats
from wordkiln.search.documents import DocumentStore
from wordkiln.search.segment import KEY_BYTES, PART_PREFIX, PASSAGE_KEYS, Segment
from wordkiln.search.writing.drafts import Embedded
from wordkiln.search.writing.passages import halve
from wordkiln.search.writing.spool import Spool, Workspace
from wordkiln.vectors.matrices import Matrix

_AT_ONCE = 1024


def encode_parts(
    encoder: Encoder,
    store: DocumentStore,
    known: Sequence[Embedded],
    space: Workspace,
    encode: Callable[[list[str]], Floats] | None = None,
) -> tuple[Embedded, int]:
    """Return a store's vectors, and the number of passages that had to be encoded.

    A passage whose text is among the `known`, or earlier in the store, takes that one's vectors.
    """
    keys = _keys(store, space)
    # Passages are numbered through the known ones and on through the store.
    every_key = np.concatenate([*(each.keys for each in known if each.keys is not None), keys])
    before = len(every_key) - len(keys)
    _, firsts, groups = np.unique(
        every_key.view(f"V{KEY_BYTES}").ravel(), return_index=True, return_inverse=True
    )
    sources, missing = firsts[groups[before:]], np.sort(firsts[firsts >= before])
    texts, counts = _split(encoder, store, missing - before, space)
    vectors = np.empty((0, encoder.dim), np.float32)
    if texts:
        vectors = encode(texts) if encode else encoder.unit_vectors(texts, "document")
        vectors[[not text.strip() for text in texts]] = 0

    sizes = np.concatenate([*(np.diff(each.starts) for each in known), np.zeros(len(keys), int)])
    sizes[missing] = counts
    starts = np.r_[0, np.cumsum(sizes[sources])]
    shifts = (np.cumsum(sizes) - sizes)[sources] - starts[:-1]
    rows = np.arange(starts[-1]) + shifts.repeat(sizes[sources])
    matrix = Spool(space.scratch, np.float32)
    for block in _gather(rows, [*(each.rows for each in known), vectors]):
        matrix.append(block)
        space.report("storing", matrix.size / encoder.dim / len(rows))
    return Embedded(matrix.array().reshape(len(rows), encoder.dim), starts, keys), len(missing)


def parts_of(segment: Segment, row: int) -> Embedded:
    """Return one document's vectors."""
    table, (first, last) = segment.tables[PART_PREFIX], segment.store.passages[row : row + 2]
    starts, keys = table.starts[first : last + 1], segment.arrays[PASSAGE_KEYS][first:last]
    return Embedded(table.rows[starts[0] : starts[-1]], starts - starts[0], keys)


def split_to_fit(encoder: Encoder, texts: list[str], contexts: list[str]) -> list[list[str]]:
    """Return each text's parts: it is halved until the encoder can read each part whole.

    Each part follows its text's context. A context that is longer than its part is left out of the
    halves, as it would drown them.
    """
    parts = [[(context + text).strip()] for context, text in zip(contexts, texts, strict=True)]
    too_long = encoder.plan([whole for [whole] in parts], "document").truncated
    if places := [at for at in np.flatnonzero(too_long).tolist() if len(texts[at]) > 1]:
        pairs = [(half, contexts[at]) for at in places for half in halve(texts[at])]
        kept = [context * (len(context) < len(half)) for half, context in pairs]
        halves = split_to_fit(encoder, [half for half, _ in pairs], kept)
        for at, left, right in zip(places, halves[::2], halves[1::2], strict=True):
            parts[at] = left + right
    return parts


def _texts(store: DocumentStore, passages: Counts) -> list[str]:
    return store.texts(passages.tolist(), (passages + 1).tolist())


def _keys(store: DocumentStore, space: Workspace) -> Array:
    keys, count = bytearray(), int(store.passages[-1])
    for first in range(0, count, _AT_ONCE):
        space.report("hashing", first / count)
        some = np.arange(first, min(first + _AT_ONCE, count))
        for headings, text in zip(store.contexts(some.tolist()), _texts(store, some), strict=True):
            # Whitespace at its ends depends on where a passage stands, and is not encoded.
            encoded = (headings + text.strip()).encode()
            keys += hashlib.blake2b(encoded, digest_size=KEY_BYTES).digest()
    return np.frombuffer(keys, np.uint8).reshape(-1, KEY_BYTES)


def _split(
    encoder: Encoder, store: DocumentStore, passages: Counts, space: Workspace
) -> tuple[list[str], list[int]]:
    """Return the parts of some passages, and the number that each passage has."""
    texts, counts = [], []
    for first in range(0, len(passages), _AT_ONCE):
        space.report("splitting", first / len(passages))
        some = passages[first : first + _AT_ONCE]
        stripped = [text.strip() for text in _texts(store, some)]
        for parts in split_to_fit(encoder, stripped, store.contexts(some.tolist())):
            texts += parts
            counts.append(len(parts))
    return texts, counts


def _gather(rows: Counts, tables: list[Matrix]) -> Iterator[Floats]:
    """Yield rows in blocks. They are numbered through the tables in order."""
    firsts = np.cumsum([0, *map(len, tables)])
    for start in range(0, len(rows), _AT_ONCE):
        some = rows[start : start + _AT_ONCE]
        owners = firsts.searchsorted(some, "right") - 1
        block = np.empty((len(some), tables[-1].shape[1]), np.float32)
        for at in {*owners.tolist()}:
            block[owners == at] = tables[at][some[owners == at] - firsts[at]]
        yield block
