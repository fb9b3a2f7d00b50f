"""word2vec binary: a header, then for each word its key, a space and little-endian float32s."""

from collections.abc import Iterator

import numpy as np

from wordkiln.storage.vector_formats import Header, write_header
from wordkiln.words.formats.cursor import Cursor
from wordkiln.words.formats.keys import MAX_KEY_BYTES, KeyCollector
from wordkiln.words.formats.matrix import (
    BLOCK_BYTES,
    GrowingMatrix,
    check_dim,
    check_numbers,
    rows_per_block,
)
from wordkiln.words.formats.vector_file import VectorFile
from wordkiln.words.spec.importing import ImportParams

_MAX_ROWS_AT_ONCE = 1024


def read_binary(cursor: Cursor, params: ImportParams, encoding: str) -> VectorFile:
    header = Header.find(cursor.peek(BLOCK_BYTES))
    assert header, "the format is recognised by its header"
    check_dim(header.dim, params.dim)
    cursor.read(len(header.text))
    keys, matrix = KeyCollector(params, encoding), GrowingMatrix(header.dim)
    step = min(rows_per_block(header.dim), _MAX_ROWS_AT_ONCE)
    while not keys.full and keys.rows_seen < header.count:
        wanted = min(step, header.count - keys.rows_seen)
        if _read_block(cursor, header.dim, wanted, keys, matrix) < wanted and not keys.full:
            raise header.mismatch(f"only {keys.rows_seen} whole row(s) of {header.dim} follow")
    if not keys.full and cursor.read(BLOCK_BYTES).strip():
        raise header.mismatch(f"more follows that many rows of {header.dim}")
    words, warnings = keys.finish()
    return VectorFile(words, matrix.finish(), warnings=warnings)


def write_binary(file: VectorFile) -> Iterator[bytes]:
    """Yield the file. Rows end in a newline, which the C tool's own readers need."""
    yield write_header(len(file.words), file.dim)
    for words, vectors in file.blocks():
        rows = zip(words, vectors.astype("<f4"), strict=True)
        yield b"".join(b"%b %b\n" % (word.encode(), row.tobytes()) for word, row in rows)


def _read_block(
    cursor: Cursor, dim: int, wanted: int, keys: KeyCollector, matrix: GrowingMatrix
) -> int:
    """Read up to `wanted` rows, and return how many were whole."""
    found, data = [], []
    for _ in range(wanted):
        key = cursor.read_until(b" ", MAX_KEY_BYTES)
        numbers = cursor.read(4 * dim)
        if key is None or len(numbers) < 4 * dim:
            break
        # The C tool closes each row with a newline, and gensim does not.
        found.append(key.lstrip(b"\r\n"))
        data.append(numbers)
    first = keys.rows_seen + 1
    chosen = keys.choose(found)
    vectors = np.frombuffer(b"".join(data), "<f4").reshape(-1, dim)[chosen]
    check_numbers(vectors, "row", [first + row for row in chosen])
    matrix.append(vectors)
    return len(found)
