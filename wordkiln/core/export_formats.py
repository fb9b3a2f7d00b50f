"""The names of the export formats. The command line reads them without loading NumPy."""

from os import PathLike
from pathlib import Path
from typing import Literal

ExportFormat = Literal[
    "word2vec-text",
    "word2vec-binary",
    "glove",
    "fasttext",
    "npz",
    "projector",
    "synonyms",
    "pgvector",
    "parquet",
    "wordkiln",
]

_BY_SUFFIX: dict[str, ExportFormat] = {
    ".bin": "word2vec-binary",
    ".npz": "npz",
    ".zip": "projector",
    ".sql": "pgvector",
    ".parquet": "parquet",
    ".tar": "wordkiln",
}


def format_for(destination: str | PathLike[str]) -> ExportFormat:
    """Return the format that a file's name stands for."""
    return _BY_SUFFIX.get(Path(destination).suffix.lower(), "word2vec-text")
