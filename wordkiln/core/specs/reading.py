"""How a job's files are read."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from wordkiln.core.specs.base import Spec

FieldName = Annotated[str, Field(min_length=1, max_length=1000)]
FieldNames = Annotated[list[FieldName], Field(min_length=1, max_length=1000)]
Format = Literal[
    "text", "jsonl", "json", "csv", "tsv", "parquet", "fasttext",
    "html", "markdown", "pdf", "docx", "pptx", "xlsx",
]  # fmt: skip


class ReadSpec(Spec):
    format: Format | None = None
    """Empty means by the ending of each file's name, or else text."""
    field: FieldName | FieldNames | None = None
    """The key or the column that holds the text. A list of them is joined in order. Empty means
    text, and for an index also title, question and answer."""
    sheet: FieldName | None = None
    """A workbook's sheet. Empty means the only one that has the columns."""
    encoding: str = Field("utf-8", max_length=100)
    """How the files were saved, such as gb18030, utf-16 or cp1252."""
    document: Literal["line", "file"] | None = None
    """Whether each line or record is a document, or each file. Empty means by its format."""
    member: str | None = Field(None, min_length=1, max_length=1000)
    """Read only the files inside an archive that match this pattern, such as *.txt."""
    delimiter: str | None = Field(None, pattern=r'^[^"\r\n]$')
    """What separates a CSV file's columns. Empty means whichever the header uses."""
    quoted: bool = True
    """false reads a table's quotation marks as plain text, so that every line is a row."""
    columns: FieldNames | None = None
    """Names for the columns of a table that has no header."""
    id_field: FieldName | None = None
    """The field that identifies a document. Empty means its number, or its file's path."""
    label_field: FieldName | None = None
    """The field that holds a document's label, or a list of its labels."""
    label_separator: str | None = Field(None, min_length=1, max_length=10)
    """What parts the labels within one cell, such as | or a comma."""
    pair_field: FieldName | None = None
    """The field that holds a second text, such as the answer to a question."""
    keep_fields: list[FieldName] = Field([], max_length=1000)
    """Fields that are stored with each document, to show and to filter by."""
    group_by: FieldName | FieldNames | None = None
    """Make one document of all the rows that share this field, such as a user or an order."""
    order_by: FieldName | None = None
    """Put each group's rows in the order of this number or time. Empty means as in the files."""

    @property
    def text_fields(self) -> list[str]:
        return [self.field] if isinstance(self.field, str) else self.field or ["text"]

    @property
    def by_file(self) -> bool:
        """Whether the files are a folder of documents, in which only a table holds several."""
        return self.id_field == "file" and not (self.document or self.group_by)

    @property
    def group_fields(self) -> list[str]:
        return [self.group_by] if isinstance(self.group_by, str) else self.group_by or []

    @model_validator(mode="after")
    def _groups_are_sound(self) -> Self:
        if self.order_by and not self.group_by:
            raise ValueError("order_by orders the rows of each group; set group_by too")
        if self.group_by and self.document == "file":
            raise ValueError("group_by and document: file each say what a document is; remove one")
        if self.pair_field and (self.group_by or self.document == "file"):
            raise ValueError("pair_field pairs the texts of one row; remove group_by and document")
        return self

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
