"""Queries on a version as a whole: exporting it, and comparing it with another."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from wordkiln.core.export_formats import ExportFormat, format_for
from wordkiln.core.queries.fields import PageSize
from wordkiln.core.queries.request import Answerer, Request
from wordkiln.runtime.paths import PathLike
from wordkiln.storage.download import Download

Spaces = Literal["error", "underscore"]


class ExportRequest(Request[Download]):
    name = "export"
    verb = "GET"

    format: ExportFormat = "word2vec-text"
    """`wordkiln` is the whole version, as a tar archive."""
    limit: int | None = Field(None, ge=1, le=2**31 - 1)
    """Export only this many words, from the top of the vocabulary."""
    spaces: Spaces = "error"
    """For a key that holds the format's separator: refuse, or write an underscore instead."""
    threshold: float | None = Field(None, ge=-1, le=1)
    """For `synonyms`: the minimum cosine. Empty means 0.7."""
    count: int | None = Field(None, ge=1, le=100)
    """For `synonyms`: the most synonyms for one word. Empty means 5."""
    table: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=63)
    """For `pgvector`: the table to create. Empty means the version's name, such as `wiki_3`."""

    @model_validator(mode="after")
    def _options_suit_the_format(self) -> Self:
        for option, format in {
            "threshold": "synonyms",
            "count": "synonyms",
            "table": "pgvector",
        }.items():
            if getattr(self, option) is not None and self.format != format:
                raise ValueError(f"{option} is for the format {format}; choose that, or remove it")
        return self


class CompareRequest(Request[dict[str, Any]]):
    name = "compare"
    verb = "GET"

    k: int = Field(10, ge=1, le=100)
    """How many of each word's neighbours to compare."""
    limit: PageSize = 20
    top_words: int = Field(5000, ge=2, le=20_000)
    """Words and their neighbours come from this many of the first shared words."""


class VersionQueries(Answerer):
    """The methods of every model, whatever its kind."""

    @abstractmethod
    def info(self) -> dict[str, Any]:
        """Return the version's kind, settings and metrics, and the queries and exports it has.

        >>> model.info()["kind"], model.info()["vocab_size"]
        ('words', 6)
        """

    def __len__(self) -> int:
        return int(self.info()["length"])

    def __bool__(self) -> bool:
        return True

    def export(
        self,
        destination: PathLike = ".",
        format: str | None = None,
        *,
        limit: int | None = None,
        spaces: Spaces = "error",
        **options: Any,
    ) -> Path:
        """Write a file for another tool, at a path or into a folder. A failure leaves nothing.

        It replaces only an earlier export, and keeps that file's mode.
        The default format follows the file's suffix, or is `word2vec-text`. `synonyms` also takes
        `threshold` and `count`, and `pgvector` takes `table`.

        >>> model.export("vectors.bin", "word2vec-binary").name
        'vectors.bin'
        """
        format = format or format_for(destination)
        request = ExportRequest.of(format=format, limit=limit, spaces=spaces, **options)
        return self._download(request, destination)
