"""Exporting a table of vectors as `parquet` or `pgvector`."""

from wordkiln.core.queries.versions import ExportRequest
from wordkiln.storage.download import TEXT, Download
from wordkiln.vectors.export.parquet import write_parquet
from wordkiln.vectors.export.pgvector import table_name, write_pgvector
from wordkiln.vectors.export.table import VectorTable


def export_table(name: str, table: VectorTable, request: ExportRequest) -> Download:
    """Return the table as a download. The caller has already applied the request's limit."""
    if request.format == "parquet":
        return Download.of(name, ".parquet", write_parquet(table))
    return Download.of(name, ".sql", write_pgvector(table, request.table or table_name(name)), TEXT)
