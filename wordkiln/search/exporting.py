"""An index's documents as a table for other tools: id, text, fields, passages and vector."""

from typing import Any

import numpy as np

from wordkiln.jit.arrays import Floats
from wordkiln.search.dense import Space
from wordkiln.search.documents import DocumentStore
from wordkiln.search.results import Citation
from wordkiln.vectors.export.table import Column, VectorTable
from wordkiln.vectors.hashed import fill_zero_rows


def as_table(store: DocumentStore, vectors: Space | None, limit: int | None) -> VectorTable:
    """Return the documents as a table, without the columns that the index lacks."""
    rows = range(len(store))[:limit]
    columns = [Column("id", "text", lambda some: store.ids.select(np.array(rows[some])))]
    if store.has_text:
        columns.append(Column("text", "text", lambda some: store.whole_texts(rows[some])))
    if store.field_names:
        columns.append(Column("fields", "json", lambda some: store.fields(rows[some])))
    if store.has_citations:
        columns.append(Column("title", "text", lambda some: store.titles(rows[some])))
        columns.append(Column("passages", "json", lambda some: _passages(store, rows[some])))
    return VectorTable(len(rows), columns, _DocumentVectors(store, vectors) if vectors else None)


def _passages(store: DocumentStore, rows: range) -> list[list[dict[str, Any]]]:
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

    def __init__(self, store: DocumentStore, space: Space) -> None:
        self._store, self._space = store, space
        self.shape = len(store), space.dim

    def __getitem__(self, rows: slice) -> Floats:
        vectors = self._space.of_documents(rows.start, rows.stop)
        fill_zero_rows(vectors, lambda at: self._text_or_id(rows.start + at))
        return vectors

    def _text_or_id(self, row: int) -> str:
        [document] = self._store.documents([row])
        return document.id if document.text is None else document.text
