"""`manifest.json`: what a version is, how it was made, and what its files must hash to."""

from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, Field

FORMAT_VERSION = 1


class FileDigest(BaseModel):
    sha256: str
    bytes: int


class ArrayDigest(FileDigest):
    xxh3: str | None = None
    """The 128-bit XXH3, which shows damage as surely as SHA-256 does, and far sooner."""


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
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
    files: dict[str, ArrayDigest] = {}
