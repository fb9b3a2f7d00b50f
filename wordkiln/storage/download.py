"""An exported model as a file name, a media type and a stream of bytes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Self

TEXT, BYTES, ZIP = "text/plain; charset=utf-8", "application/octet-stream", "application/zip"
MEDIA_TYPES = (TEXT, BYTES, ZIP)


@dataclass(frozen=True)
class Download:
    filename: str
    media_type: str
    chunks: Iterator[bytes]

    @classmethod
    def of(cls, name: str, suffix: str, chunks: Iterator[bytes], media_type: str = BYTES) -> Self:
        """Name the file after its version, using only characters that are safe in a header."""
        stem = re.sub(r"[^A-Za-z0-9._-]", "-", PurePath(name).name) or "model"
        return cls(stem + suffix, media_type, chunks)
