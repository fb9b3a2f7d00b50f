"""An index's documents as a table for other tools: id, text, fields, passages and vector."""

from collections.abc import Callable, Sequence
from typing import Any

from wordkiln.jit.arrays import Floats
from wordkiln.search.dense import Space
from wordkiln.search.documents import DocumentStore
from wordkiln.search.results import Citation
from wordkiln.search.segments import Segments
from wordkiln.vectors.export.table import Column, VectorTable
from wordkiln.vectors.hashed import fill_zero_rows


def as_table(segments: Segments, vectors: Space | None, limit: int | None) -> VectorTable:
    """Return the documents as a table, without the columns that the index lacks."""
    rows = segments.live_rows[:limit]

    def cells(
        read: Callable[[DocumentStore, list[int]], list[Any]],
    ) -> Callable[[slice], list[Any]]:
        return lambda some: [cell for run in segments.by_store(rows[some]) for cell in read(*run)]

    columns = [Column("id", "text", lambda some: segments.ids(rows[some]))]
    if segments.has_text:
        columns.append(Column("text", "text", cells(DocumentStore.whole_texts)))
    if segments.field_names:
        columns.append(Column("fields", "json", cells(DocumentStore.fields)))
    if any(store.has_citations for store in segments.stores):
        columns.append(Column("title", "text", cells(DocumentStore.titles)))
        columns.append(Column("passages", "json", cells(_passages)))
    return VectorTable(len(rows), columns, _DocumentVectors(rows, vectors) if vectors else None)


def _passages(store: DocumentStore, rows: list[int]) -> list[list[dict[str, Any]]]:
    """Return the section, the page and the offsets of each document's passages."""
    return [
        [
            dict(zip(Citation._fields[1:], store.citation(row, passage)[1:], strict=True))
            for passage in range(*store.passages[row : row + 2])
        ]
        for row in rows
    ]


class _DocumentVectors:
    """The documents' unit vectors, computed a block at a time."""

    def __init__(self, rows: Sequence[int], space: Space) -> None:
        self._rows, self._space = rows, space
        self.shape = len(rows), space.dim

    def __getitem__(self, some: slice) -> Floats:
        rows = self._rows[some]
        vectors = self._space.of_documents(rows)
        fill_zero_rows(vectors, lambda at: self._text_or_id(rows[at]))
        return vectors

    def _text_or_id(self, row: int) -> str:
        [document] = self._space.segments.read([row])
        return document.id if document.text is None else document.text
