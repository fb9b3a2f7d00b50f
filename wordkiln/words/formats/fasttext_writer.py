"""Writing a fastText .bin file."""

from collections.abc import Iterator

import numpy as np

from wordkiln.storage import fasttext_layout as layout
from wordkiln.vectors.matrices import Matrix
from wordkiln.vectors.subwords import Subwords
from wordkiln.words.formats.matrix import rows_per_block
from wordkiln.words.formats.vector_file import VectorFile


def write_fasttext(file: VectorFile) -> Iterator[bytes]:
    """Yield the file, with an output layer of zeros. Vectors with no subwords get no buckets."""
    size, dim, subwords = len(file.words), file.dim, file.subwords
    arguments = layout.Arguments(dim)
    if subwords:
        hasher = subwords.hasher
        arguments = arguments._replace(
            buckets=hasher.buckets, min_n=hasher.min_n, max_n=hasher.max_n
        )
    yield layout.SIGNATURE.pack(layout.MAGIC, layout.VERSIONS[-1])
    yield layout.ARGUMENTS.pack(*arguments)
    yield from _dictionary(file)

    yield layout.SHAPE.pack(False, size + arguments.buckets, dim)
    yield from _matrix(subwords.word_rows[:size] if subwords else file.vectors)
    if subwords:
        yield from _buckets(subwords, dim)

    yield layout.SHAPE.pack(False, size, dim)
    yield from _matrix(np.broadcast_to(np.float32(0), (size, dim)))


def _dictionary(file: VectorFile) -> Iterator[bytes]:
    size = len(file.words)
    # fastText divides by the counts when it loads a model, and expects them to fall.
    counts = np.arange(size, 0, -1) if file.counts is None else np.maximum(file.counts, 1)
    yield layout.DICTIONARY.pack(size, size, 0, counts.sum(), layout.NOT_PRUNED)
    remaining = iter(counts)
    for words, _ in file.blocks():
        entries = zip(words, remaining, strict=False)
        yield b"".join(word.encode() + b"\0" + layout.ENTRY.pack(n, 0) for word, n in entries)


def _buckets(subwords: Subwords, dim: int) -> Iterator[bytes]:
    """Yield every bucket, with zeros for those that are not stored."""
    total, step = subwords.hasher.buckets, rows_per_block(dim)
    for start in range(0, total, step):
        block = np.zeros((min(step, total - start), dim), "<f4")
        stored = slice(*np.searchsorted(subwords.bucket_ids, [start, start + step]))
        block[subwords.bucket_ids[stored] - start] = subwords.bucket_rows[stored]
        yield block.tobytes()


def _matrix(rows: Matrix) -> Iterator[bytes]:
    step = rows_per_block(rows.shape[1])
    for start in range(0, len(rows), step):
        yield rows[start : start + step].astype("<f4").tobytes()
