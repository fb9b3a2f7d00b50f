"""The pretrained encoder's vectors of an index's passages, of which none is encoded twice."""

import hashlib
from collections.abc import Iterator

import numpy as np

from wordkiln.core.context import JobContext, Progress
from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.encoders.train.encoding import encode_texts
from wordkiln.encoders.train.loading import job_encoder
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Counts, Floats
from wordkiln.search.dense import KEY_BYTES, PART_PREFIX, PART_STARTS, PASSAGE_KEYS, PartVectors
from wordkiln.search.documents import DocumentStore
from wordkiln.search.model import Index
from wordkiln.search.spec import IndexJob
from wordkiln.search.train.passages import halve
from wordkiln.search.train.spool import Spool
from wordkiln.vectors.exact import store_rows

_LANGUAGE_SAMPLE = 500
_AT_ONCE = 1024


def choose_encoder(
    job: IndexJob, context: JobContext, store: DocumentStore, base: Index | None
) -> Encoder | None:
    """Return the job's encoder, if it has one. `auto` goes by a sample of the store's passages."""
    if not job.params.encoder:
        return None
    count = int(store.passages[-1])
    sample = np.arange(0, count, 1 + count // _LANGUAGE_SAMPLE)
    encoder = job_encoder(job, context, _texts(store, sample))
    if encoder and base and not (base.store.has_text or _reusable(base, encoder)):
        raise InvalidInput(
            f"The base, {job.base}, stores no text for another encoder to read. Leave "
            "params.encoder out, or build the index anew.",
            param="params.encoder",
        )
    return encoder


def encode_parts(
    encoder: Encoder,
    store: DocumentStore,
    new: DocumentStore,
    base: Index | None,
    kept: Array | None,
    job: IndexJob,
    context: JobContext,
) -> tuple[dict[str, Array], int]:
    """Return the arrays of `PartVectors`, and the number of passages that had to be encoded.

    `store` has the base's documents that the mask `kept` marks, and then those of `new`. A passage
    whose text is anywhere in the base, or earlier in the store, takes that passage's vectors.
    """
    old = _reusable(base, encoder)
    old_keys = old.keys if old else np.empty((0, KEY_BYTES), np.uint8)
    old_starts = old.starts if old else np.zeros(1, np.int64)
    # Without the base's text, its kept passages are known by their stored keys alone.
    readable = store if store.has_text else new
    keys = _keys(readable, context)
    first_readable = int(store.passages[-1]) - len(keys)
    if first_readable:
        assert base
        assert kept is not None
        keys = np.concatenate([old_keys[kept.repeat(np.diff(base.store.passages))], keys])

    # Passages are numbered through the base and on through the store.
    every_key = np.concatenate([old_keys, keys]).view(f"V{KEY_BYTES}").ravel()
    _, firsts, groups = np.unique(every_key, return_index=True, return_inverse=True)
    sources, missing = firsts[groups[len(old_keys) :]], np.sort(firsts[firsts >= len(old_keys)])
    texts, counts = _split(encoder, readable, missing - len(old_keys) - first_readable, context)
    vectors = encode_texts(encoder, texts, "document", context, job.params.threads)
    vectors[[not text.strip() for text in texts]] = 0

    sizes = np.r_[np.diff(old_starts), np.zeros(len(keys), np.int64)]
    sizes[missing] = counts
    starts = np.r_[0, np.cumsum(sizes[sources])]
    shifts = (np.cumsum(sizes) - sizes)[sources] - starts[:-1]
    rows = np.arange(starts[-1]) + shifts.repeat(sizes[sources])
    matrix = Spool(context.scratch, np.float32)
    for block in _gather(rows, old, vectors):
        matrix.append(block)
        context.monitor.report(Progress("storing", matrix.size / encoder.dim / len(rows)))
    stored = store_rows(matrix.array().reshape(len(rows), encoder.dim), job.storage)
    arrays = {PART_PREFIX + name: array for name, array in stored.items()}
    return arrays | {PART_STARTS: starts, PASSAGE_KEYS: keys}, len(missing)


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


def _reusable(base: Index | None, encoder: Encoder) -> PartVectors | None:
    """Return the base's vectors, if they are from this encoder."""
    encoded = base.engine.encoded if base else None
    return encoded if encoded and encoded.encoder.content_hash == encoder.content_hash else None


def _texts(store: DocumentStore, passages: Counts) -> list[str]:
    return store.texts(passages.tolist(), (passages + 1).tolist())


def _keys(store: DocumentStore, context: JobContext) -> Array:
    keys, count = bytearray(), int(store.passages[-1])
    for first in range(0, count, _AT_ONCE):
        context.monitor.report(Progress("hashing", first / count))
        some = np.arange(first, min(first + _AT_ONCE, count))
        for headings, text in zip(store.contexts(some.tolist()), _texts(store, some), strict=True):
            # Whitespace at its ends depends on where a passage stands, and is not encoded.
            encoded = (headings + text.strip()).encode()
            keys += hashlib.blake2b(encoded, digest_size=KEY_BYTES).digest()
    return np.frombuffer(keys, np.uint8).reshape(-1, KEY_BYTES)


def _split(
    encoder: Encoder, store: DocumentStore, passages: Counts, context: JobContext
) -> tuple[list[str], list[int]]:
    """Return the parts of some passages, and the number that each passage has."""
    texts, counts = [], []
    for first in range(0, len(passages), _AT_ONCE):
        context.monitor.report(Progress("splitting", first / len(passages)))
        some = passages[first : first + _AT_ONCE]
        stripped = [text.strip() for text in _texts(store, some)]
        for parts in split_to_fit(encoder, stripped, store.contexts(some.tolist())):
            texts += parts
            counts.append(len(parts))
    return texts, counts


def _gather(rows: Counts, old: PartVectors | None, vectors: Floats) -> Iterator[Floats]:
    """Yield rows in blocks. They are numbered through the base's table and on through `vectors`."""
    size = len(old.table) if old else 0
    for first in range(0, len(rows), _AT_ONCE):
        some = rows[first : first + _AT_ONCE]
        block, is_new = np.empty((len(some), vectors.shape[1]), np.float32), some >= size
        block[is_new] = vectors[some[is_new] - size]
        if old:
            block[~is_new] = old.table[some[~is_new]]
        yield block
