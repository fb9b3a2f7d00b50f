"""An index's documents as a table for other tools: id, text, fields and vector."""

import numpy as np

from wordkiln.formats.vector_table import Column, VectorTable
from wordkiln.search.dense import PassageVectors
from wordkiln.search.documents import DocumentStore
from wordkiln.vectors.matrices import Matrix, blocks


def as_table(
    store: DocumentStore, vectors: PassageVectors | None, limit: int | None
) -> VectorTable:
    """A column that the index does not have is left out."""
    rows = range(len(store))[:limit]
    columns = [Column("id", "text", lambda some: store.ids.select(np.array(rows[some])))]
    if store.has_text:
        columns.append(Column("text", "text", lambda some: store.whole_texts(rows[some])))
    if store.field_names:
        columns.append(Column("fields", "json", lambda some: store.fields(rows[some])))
    matrix = _document_vectors(store, vectors, len(rows)) if vectors else None
    return VectorTable(len(rows), columns, matrix)


def _document_vectors(store: DocumentStore, vectors: PassageVectors, size: int) -> Matrix:
    if len(vectors.table) == len(store):
        return vectors.table
    parts = blocks(size, vectors.embeddings.dim)
    return np.concatenate([vectors.of_documents(part.start, part.stop) for part in parts])
