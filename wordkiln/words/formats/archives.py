"""The formats that are zip archives: NumPy's .npz, and the Embedding Projector's two tables."""

import io
import zipfile
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib import format as npy

from wordkiln.vectors.export.table import Outbox, decimal_rows
from wordkiln.words.formats.matrix import BLOCK_BYTES
from wordkiln.words.formats.vector_file import VectorFile


def write_npz(file: VectorFile) -> Iterator[bytes]:
    """Yield an archive of `words`, `vectors` and any `counts`. Loading it needs no pickle."""
    size = len(file.words)
    width = max(map(len, file.words))
    step = max(1, BLOCK_BYTES // (4 * width))
    words = (
        np.array(file.words[start : start + step], f"<U{width}").tobytes()
        for start in range(0, size, step)
    )
    vectors = (block.astype("<f4").tobytes() for _, block in file.blocks())
    # Words are padded to one width, so they shrink well; float32s hardly do.
    entries = [
        ("words.npy", zipfile.ZIP_DEFLATED, _npy(f"<U{width}", (size,), words)),
        ("vectors.npy", zipfile.ZIP_STORED, _npy("<f4", (size, file.dim), vectors)),
    ]
    if file.counts is not None:
        counts = _npy("<i8", (size,), [file.counts.astype("<i8").tobytes()])
        entries.append(("counts.npy", zipfile.ZIP_DEFLATED, counts))
    return _zip(entries)


def write_projector(file: VectorFile) -> Iterator[bytes]:
    """Yield the Projector's archive. Metadata of one column must have no header."""
    vectors = (b"\n".join(decimal_rows(block, b"\t")) + b"\n" for _, block in file.blocks())
    words = ("\n".join(block).encode() + b"\n" for block, _ in file.blocks())
    tables = {"vectors.tsv": vectors, "metadata.tsv": words}
    return _zip((name, zipfile.ZIP_DEFLATED, chunks) for name, chunks in tables.items())


def _npy(dtype: str, shape: tuple[int, ...], chunks: Iterable[bytes]) -> Iterator[bytes]:
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": dtype, "fortran_order": False, "shape": shape})
    yield header.getvalue()
    yield from chunks


def _zip(entries: Iterable[tuple[str, int, Iterable[bytes]]]) -> Iterator[bytes]:
    outbox = Outbox()
    with zipfile.ZipFile(outbox, "w", compresslevel=1) as archive:
        for name, compression, chunks in entries:
            archive.compression = compression
            with archive.open(name, "w", force_zip64=True) as entry:
                for chunk in chunks:
                    entry.write(chunk)
                    yield outbox.take()
    yield outbox.take()
