"""Queries on a version as a whole: exporting it, and comparing it with another."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from wordkiln.files import PathLike
from wordkiln.queries.fields import PageSize
from wordkiln.queries.request import Answerer, Request

ExportFormat = Literal[
    "word2vec-text", "word2vec-binary", "glove", "fasttext", "npz", "projector", "wordkiln"
]
Spaces = Literal["error", "underscore"]


class ExportRequest(Request):
    name = "export"
    verb = "GET"

    format: ExportFormat = "word2vec-text"
    """`wordkiln` is the whole version, as a tar archive."""
    limit: int | None = Field(None, ge=1, le=2**31 - 1)
    """Only the first this many words."""
    spaces: Spaces = "error"
    """For a key that holds the format's separator: refuse, or write an underscore instead."""


class CompareRequest(Request):
    name = "compare"
    verb = "GET"

    k: int = Field(10, ge=1, le=100)
    """How many of each word's neighbours to compare."""
    limit: PageSize = 20
    top_words: int = Field(5000, ge=2, le=20_000)
    """Words and their neighbours are taken from this many of the first shared words."""


class VersionQueries(Answerer):
    def export(
        self,
        destination: PathLike = ".",
        format: str = "word2vec-text",
        *,
        limit: int | None = None,
        spaces: Spaces = "error",
        **options: Any,
    ) -> Path:
        """Write a file for another tool, at a path or into a folder. A failure leaves nothing.

        >>> model.export("vectors.bin", "word2vec-binary").name
        'vectors.bin'
        """
        request = ExportRequest.of(format=format, limit=limit, spaces=spaces, **options)
        return self._download(request, destination)
