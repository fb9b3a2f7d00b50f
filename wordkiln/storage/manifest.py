"""`manifest.json`: what a version is, how it was made, and what its files must hash to."""

from collections import Counter
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_validator

FORMAT_VERSION = 3

MIN_SHARED_BYTES = 2**17
"""A store keeps one copy of each file of this size or more, however many versions have it."""

KindName = Literal["words", "terms", "index", "classifier", "encoder"]
VECTOR_KINDS: tuple[KindName, ...] = ("words", "encoder")
"""The kinds whose vectors of texts an application may have stored."""
# An array's name is also its file's, so it cannot lead out of the folder.
ArrayFile = Annotated[str, Field(pattern=r"^[a-z0-9_]{1,100}\.npy$")]
ContentId = tuple[str, int]
"""A file's SHA-256, and the number of earlier files in its version that have the same one.

Two files of one version are never linked to each other, since `tar` would store one as a link.
"""


class FileDigest(BaseModel):
    sha256: str
    bytes: int


class ArrayDigest(FileDigest):
    xxh3: str | None = None
    """The 128-bit XXH3, which shows damage as surely as SHA-256 does, and far sooner."""


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    kind: KindName
    algorithm: str
    dim: int
    vocab_size: int
    spec: dict[str, Any]
    """The job, with every default filled in. `spec["text"]` is the version's text pipeline."""
    seed: int | None = None
    subwords: dict[str, int] | None = None
    """`min_n`, `max_n` and `buckets`, if the version has character n-grams."""
    pooling: str | None = None
    """The default way to make a text's vector, for a dense version."""
    inputs: dict[str, str] = {}
    """The SHA-256 of each file that was read, by its name."""
    parent: str | None = None
    """The version that was fine-tuned, as `model@number`."""
    metrics: dict[str, Any] = {}
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    files: dict[ArrayFile, ArrayDigest] = {}

    @property
    def shareable_files(self) -> dict[ContentId, str]:
        """The names of the files that a store shares with other versions, by their content."""
        names, repeats = {}, Counter[str]()
        for name, file in self.files.items():
            if file.bytes >= MIN_SHARED_BYTES:
                names[file.sha256, repeats[file.sha256]] = name
                repeats[file.sha256] += 1
        return names

    @model_validator(mode="before")
    @classmethod
    def _kind_of_format_1(cls, fields: Any) -> Any:
        """Fill in the kind, which format 1 did not record. That format had only two kinds."""
        if not isinstance(fields, dict):
            return fields
        return {"kind": "terms" if fields.get("algorithm") == "tfidf" else "words"} | fields
