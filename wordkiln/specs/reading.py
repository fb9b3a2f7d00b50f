"""How a job's files are read."""

from typing import Literal

from pydantic import Field, field_validator

from wordkiln.specs.base import Spec


class ReadSpec(Spec):
    format: Literal["text", "jsonl", "csv", "tsv"] | None = None
    """Empty means by each file's name: .jsonl, .ndjson, .json, .csv, .tsv, or else text."""
    field: str = Field("text", min_length=1, max_length=1000)
    """The JSON key or the CSV column that holds the text."""
    encoding: str = Field("utf-8", max_length=100)
    """How the files were saved, such as gb18030, utf-16 or cp1252."""
    document: Literal["line", "file"] = "line"
    """Whether each line or record is a document, or each file."""
    member: str | None = Field(None, min_length=1, max_length=1000)
    """Read only the files inside a zip that match this pattern, such as *.txt."""
    delimiter: str | None = Field(None, pattern=r'^[^"\r\n]$')
    """What separates a CSV file's columns. Empty means whichever the header uses."""

    @field_validator("encoding")
    @classmethod
    def _encoding_is_known(cls, encoding: str) -> str:
        try:
            "a sample line\n".ljust(100).encode(encoding)
        except (LookupError, ValueError):
            raise ValueError(
                f"{encoding!r} is not a text encoding; try utf-8, utf-16, gb18030, big5 or cp1252"
            ) from None
        return encoding
