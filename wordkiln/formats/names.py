"""The names of the export formats. The command line reads them without loading NumPy."""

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
