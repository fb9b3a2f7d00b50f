"""Parameters of importing a file of vectors, and of exporting one."""

from typing import Literal

from pydantic import Field

from wordkiln.specs.base import Spec
from wordkiln.specs.dense import MAX_DIM

FileFormat = Literal["word2vec-text", "word2vec-binary", "glove", "fasttext"]
ExportFormat = Literal[FileFormat, "npz", "projector"]
Spaces = Literal["error", "underscore"]


class ImportParams(Spec):
    format: Literal["auto", FileFormat] = "auto"
    """The file's format. `auto` tells it from the content; `fasttext` is a .bin or a .vec file."""
    limit: int | None = Field(None, ge=1, le=2**31 - 1)
    """Keep only the first this many words."""
    words: list[str] | None = Field(None, min_length=1)
    """Keep only these words, spelled as the file spells them, in the file's order."""
    dim: int | None = Field(None, ge=1, le=MAX_DIM)
    """The width that the vectors must have."""
