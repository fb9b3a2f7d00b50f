"""Telling an earlier export, which a new one may replace, from any other file of the user's."""

import re
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path

from wordkiln.runtime.extras import import_extra
from wordkiln.storage.fasttext_layout import MAGIC
from wordkiln.storage.vector_formats import Header

_HEAD_BYTES = 2**18
_STARTS = (MAGIC, b"\\set ON_ERROR_STOP on\nSET client_encoding", b"# Up to ")
_ROW = re.compile(rb"[^ ]+( -?\d+(\.\d+|(\.\d+)?e[-+]?\d+))+ ?\r?")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_ZIP_MEMBERS = ({"words.npy", "vectors.npy", "counts.npy"}, {"vectors.tsv", "metadata.tsv"})
_COLUMNS = ({"word", "count", "vector"}, {"id", "text", "fields", "vector"})


def is_export(path: Path) -> bool:
    """Return whether a file has the form that `export` writes, in any of its formats."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(_STARTS):
        return True
    with suppress(ValueError, OSError, tarfile.TarError, zipfile.BadZipFile):
        if head.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(path) as archive:
                return any(set(archive.namelist()) <= names for names in _ZIP_MEMBERS)
        if head.startswith(b"PAR1"):
            return _is_parquet_export(path)
        if head[257:262] == b"ustar":
            with tarfile.open(path, "r:") as tar:
                *arrays, last = tar.getnames()
            return last == "manifest.json" and {Path(name).suffix for name in arrays} == {".npy"}
    return _holds_rows(head)


def _holds_rows(head: bytes) -> bool:
    """Return whether each line is a key and as many decimals, or a header leads to binary rows."""
    header = Header.find(head)
    rows = head[len(header.text) :] if header else head
    lines = rows.split(b"\n")[:-1][:100]
    if all(map(_ROW.fullmatch, lines)) and len({line.count(b" ") for line in lines}) == 1:
        return True
    if header is None:
        return False
    numbers = rows.partition(b" ")[2]
    if numbers[4 * header.dim :][:1] != b"\n":
        return False
    return bool(_CONTROL.search(rows)) or "\ufffd" in rows[:-4].decode(errors="replace")


def _is_parquet_export(path: Path) -> bool:
    """Return whether a Parquet file is an export. Unlike most writers, ours uses no dictionary."""
    parquet = import_extra("pyarrow.parquet", "parquet", "Replacing a Parquet file")
    metadata = parquet.read_metadata(path)
    columns = set(metadata.schema.to_arrow_schema().names)
    return (
        any(columns <= names for names in _COLUMNS)
        and (metadata.created_by or "").startswith("parquet-cpp-arrow")
        and metadata.num_row_groups > 0
        and not metadata.row_group(0).column(0).has_dictionary_page
    )
