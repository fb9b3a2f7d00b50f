"""`Document`, and `Batch`, which holds many documents as columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple, Self

from wordkiln.readers import decoding
from wordkiln.readers.parsers.results import Outline
from wordkiln.readers.values import ITEM_GAP
from wordkiln.text.streams import DOCUMENT_END, TOKEN_END, as_block


class Document(NamedTuple):
    text: str
    id: str
    labels: tuple[str, ...]
    pair: str | None
    """The text of `read.pair_field`, if that is set."""
    fields: Mapping[str, Any]
    """Each of `read.keep_fields`; None where the row has no such value."""
    file: str
    row: int
    """The document's row in a table, as a spreadsheet numbers it, or else its first line."""

    @property
    def place(self) -> str:
        """The document's file and row, as the start of an error message."""
        return f"{self.file}, row {self.row:,}"


@dataclass(frozen=True)
class Batch:
    """Consecutive documents from one file, with about half a million characters in all."""

    texts: list[str]
    ids: list[str]
    labels: list[tuple[str, ...]]
    pairs: list[str] | None
    fields: dict[str, list[Any]]
    file: str
    rows: Sequence[int]
    itemized: bool = False
    """Whether each line of a text is one token: a list's item, for the `tokens` tokenizer."""
    has_numerals: bool = True
    """Whether ids and labels may be the text of numbers, as CSV cells are."""
    outlines: list[Outline | None] | None = None
    """Each document's title and sections, if any of them has one."""

    @classmethod
    def of(cls, documents: Sequence[Document], itemized: bool) -> Self:
        """Build a batch from documents that come from one file and have no pairs."""
        texts, ids, labels, _, kept, files, rows = map(list, zip(*documents, strict=True))
        fields = {name: [each[name] for each in kept] for name in kept[0]}
        return cls(texts, ids, labels, None, fields, files[0], rows, itemized)

    def __getitem__(self, at: int) -> Document:
        fields = {name: values[at] for name, values in self.fields.items()}
        pair, id_ = self.pairs[at] if self.pairs else None, self.ids[at] if self.ids else ""
        return Document(
            self.texts[at], id_, self.labels[at], pair, fields, self.file, self.rows[at]
        )

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[Document]:
        values = zip(*self.fields.values(), strict=True) if self.fields else repeat(())
        fields = map(dict, map(zip, repeat(tuple(self.fields)), values))
        pairs = self.pairs or repeat(None)
        return map(
            Document, self.texts, self.ids, self.labels, pairs, fields, repeat(self.file), self.rows
        )

    def place(self, at: int) -> str:
        """Return the file and row of document `at`, as the start of an error message."""
        return f"{self.file}, row {self.rows[at]:,}"

    def block(self, texts: Iterable[str] | None = None) -> str:
        """Return the batch's texts, or the given `texts`, as a block for `TextPipeline.stream`."""
        texts = self.texts if texts is None else list(texts)
        if self.itemized:
            return as_block(text.split(ITEM_GAP) for text in texts)
        block = DOCUMENT_END.join([*texts, ""])
        is_sound = TOKEN_END not in block and block.count(DOCUMENT_END) == len(texts)
        return block if is_sound else as_block(texts)


def as_one_document(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Join a file's rows into one document, with the first row's id and fields.

    An empty file yields nothing.
    """
    parts, size = [], 0
    for batch in batches:
        parts.append(batch)
        if (size := size + sum(map(len, batch.texts))) > decoding.MAX_RECORD_CHARS:
            raise decoding.too_long(batch.file, parts[0].rows[0])
    if sum(map(len, parts)) <= 1:
        yield from parts
        return
    text = ITEM_GAP.join(text for part in parts for text in part.texts)
    labels = dict.fromkeys(label for part in parts for each in part.labels for label in each)
    yield Batch.of([parts[0][0]._replace(text=text, labels=tuple(labels))], parts[0].itemized)
