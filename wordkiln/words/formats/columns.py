"""Reading the formats that keep words and vectors apart: .npz, the Projector's zip, and Parquet.

All are read a block at a time, so no size that a file claims is ever allocated.
"""

import zipfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from itertools import islice, repeat
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from wordkiln.errors import InvalidInput, TooLarge, WordkilnError
from wordkiln.jit.arrays import Array
from wordkiln.runtime.extras import import_extra
from wordkiln.storage.vector_formats import ColumnFormat
from wordkiln.words.formats.keys import MAX_KEY_BYTES, KeyCollector
from wordkiln.words.formats.matrix import BLOCK_BYTES, GrowingMatrix, check_dim, check_numbers
from wordkiln.words.formats.vector_file import VectorFile
from wordkiln.words.spec.importing import ImportParams

_ROWS_AT_ONCE = 256


class _Block(NamedTuple):
    keys: list[bytes]
    vectors: Array
    counts: Array | None = None


_Blocks = Generator[_Block, None, None]


def read_columns(
    path: Path, found: ColumnFormat, params: ImportParams, max_bytes: int
) -> VectorFile:
    """Read a file that may unpack to `max_bytes`. An error's message follows the file's name."""
    if params.format not in ("auto", found):
        raise InvalidInput(
            f"it is a {found} file, not {params.format}. Leave params.format as auto.",
            param="params.format",
        )
    blocks = {"npz": _npz, "projector": _projector, "parquet": _parquet}[found](path, max_bytes)
    try:
        with closing(blocks):
            return _collect(blocks, params)
    except (WordkilnError, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib, NumPy and Arrow share no class of error.
        raise InvalidInput(f"it is not a sound {found} file ({error}). Export it again.") from error


def _collect(blocks: _Blocks, params: ImportParams) -> VectorFile:
    keys, counts, matrix, dim = KeyCollector(params, "utf-8"), [], None, 0
    for block in blocks:
        if len(block.keys) != len(block.vectors):
            raise ValueError("its words and its vectors differ in number")
        if matrix is None:
            check_dim(dim := block.vectors.shape[1], params.dim)
            matrix = GrowingMatrix(dim)
        if block.vectors.shape[1] != dim:
            raise ValueError("its vectors differ in length")
        first, chosen = keys.rows_seen + 1, keys.choose(block.keys)
        check_numbers(
            block.vectors[chosen].astype(np.float64), "row", [first + at for at in chosen]
        )
        matrix.append(block.vectors[chosen].astype(np.float32))
        if block.counts is not None:
            counts.append(block.counts[chosen].astype(np.int64))
        if keys.full:
            break
    words, warnings = keys.finish()
    assert matrix, "a file with no rows has been refused"
    known = np.concatenate(counts) if sum(map(len, counts)) == len(words) else None
    if known is not None and known.min() < 0:
        raise ValueError("a word's count is below zero")
    return VectorFile(words, matrix.finish(), known, warnings=warnings)


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise TooLarge(f"it unpacks to more than the limit of {max_bytes:,} bytes.")


def _npz(path: Path, max_bytes: int) -> _Blocks:
    with zipfile.ZipFile(path) as archive, ExitStack() as stack:
        _check_size(sum(entry.file_size for entry in archive.infolist()), max_bytes)
        names = [name.removesuffix(".npy") for name in archive.namelist()]
        if not {"words", "vectors"} <= set(names):
            raise InvalidInput(f"it needs the arrays words and vectors, and has {names[:10]}.")

        def rows(name: str, kinds: str, axes: int) -> Iterator[Array]:
            return _npy_rows(stack.enter_context(archive.open(f"{name}.npy")), name, kinds, axes)

        counts = rows("counts", "iu", 1) if "counts" in names else repeat(None)
        for words, vectors in zip(rows("words", "US", 1), rows("vectors", "fiu", 2), strict=True):
            keys = [word.encode() if isinstance(word, str) else word for word in words.tolist()]
            yield _Block(keys, vectors, next(counts))


def _npy_rows(file: IO[bytes], name: str, kinds: str, axes: int) -> Iterator[Array]:
    read_header = (
        npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    )
    shape, by_column, dtype = read_header(file)
    row_bytes = dtype.itemsize * (shape[1] if len(shape) == 2 else 1)
    if (
        dtype.kind not in kinds
        or len(shape) != axes
        or by_column
        or not 0 < row_bytes <= 4 * MAX_KEY_BYTES
    ):
        raise InvalidInput(
            f"its array {name} is {dtype} of shape {shape}. Save words as strings, not objects, "
            "vectors as a matrix of numbers in C order, and counts as integers."
        )
    for start in range(0, shape[0], _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, shape[0] - start)
        yield np.frombuffer(file.read(count * row_bytes), dtype).reshape(count, *shape[1:])


def _projector(path: Path, max_bytes: int) -> _Blocks:
    with zipfile.ZipFile(path) as archive:
        _check_size(sum(entry.file_size for entry in archive.infolist()), max_bytes)
        with archive.open("metadata.tsv") as metadata, archive.open("vectors.tsv") as numbers:
            words, rows = _lines(metadata), _lines(numbers)
            # Metadata of several columns has a header, and its first column names each point.
            keys = (
                line.partition(b"\t")[0] for at, line in enumerate(words) if at or b"\t" not in line
            )
            while block := [*islice(filter(None, rows), _ROWS_AT_ONCE)]:
                vectors = np.loadtxt(block, delimiter="\t", comments=None, ndmin=2)
                yield _Block([*islice(keys, len(block))], vectors)
            if any(keys):
                raise ValueError("it has more words than vectors")


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    while line := file.readline(BLOCK_BYTES):
        if len(line) == BLOCK_BYTES:
            raise ValueError(f"a line has over {BLOCK_BYTES:,} bytes")
        yield line.removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n")


def _parquet(path: Path, max_bytes: int) -> _Blocks:
    from wordkiln.readers.parquet_size import checked_row_bytes

    arrow = import_extra("pyarrow", "parquet", "Reading Parquet")
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading Parquet")
    with parquet.ParquetFile(path, buffer_size=BLOCK_BYTES, pre_buffer=False) as table:
        names = table.schema_arrow.names
        if not {"word", "vector"} <= set(names):
            raise InvalidInput(f"it needs the columns word and vector, and has {names[:10]}.")
        wanted = [name for name in ("word", "vector", "count") if name in names]
        with path.open("rb") as file:
            checked_row_bytes(file, wanted, max_bytes)
        for batch in table.iter_batches(_ROWS_AT_ONCE, columns=wanted, use_threads=False):
            vectors, words = batch["vector"], batch["word"].cast(arrow.string())
            if vectors.null_count or len(vectors.value_lengths().unique()) > 1:
                raise ValueError("its vectors differ in length")
            counted = "count" in names and not batch["count"].null_count
            yield _Block(
                [(word or "").encode() for word in words.to_pylist()],
                vectors.flatten().to_numpy(zero_copy_only=False).reshape(len(batch), -1),
                batch["count"].to_numpy() if counted else None,
            )
