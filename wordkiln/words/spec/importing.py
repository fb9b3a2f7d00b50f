"""The job and the parameters of importing a file that holds a model."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from wordkiln.core.specs.base import Spec
from wordkiln.vectors.spec import MAX_DIM, TableJob

FileFormat = Literal["word2vec-text", "word2vec-binary", "glove", "fasttext"]


class ImportParams(Spec):
    format: Literal["auto", FileFormat, "npz", "projector", "parquet", "wordkiln"] = "auto"
    """The file's format. `auto` tells it from the content; `fasttext` is a .bin or a .vec file."""
    limit: int | None = Field(None, ge=1, le=2**31 - 1)
    """Keep only the first this many words."""
    words: Annotated[list[str], Field(min_length=1, fail_fast=True)] | None = None
    """Keep only these words, spelled as the file spells them, in the file's order."""
    dim: int | None = Field(None, ge=1, le=MAX_DIM)
    """The width that the vectors must have."""


class ImportJob(TableJob):
    """A model that was trained elsewhere."""

    kind = None

    algorithm: Literal["import"]
    params: ImportParams = ImportParams()

    @model_validator(mode="after")
    def _reads_one_file(self) -> Self:
        if len(self.files) > 1:
            raise ValueError("an import reads one file; queue a job for each")
        return self
