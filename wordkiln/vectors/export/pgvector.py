"""A script for psql that loads vectors into a new table, for PostgreSQL with pgvector."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import orjson

from wordkiln.vectors.export.table import Column, VectorTable, decimal_rows

_TYPES = {"text": "text", "integer": "bigint", "json": "jsonb"}
_ROWS_AT_ONCE = 512
_LONGEST_NAME = 63
# COPY reads any byte from its octal escape. PostgreSQL's text cannot hold a NUL in any form.
_ESCAPES = {code: f"\\{code:03o}" for code in (*range(1, 32), ord("\\"))} | {0: "\ufffd"}
_NUL_IN_JSON = re.compile(r"(\\\\)|\\u0000")


def table_name(version: str) -> str:
    """Return `wiki_zh_3` for `wiki-zh@3`, so that each version loads beside the one before."""
    name = re.sub(r"[^a-z0-9]+", "_", PurePath(version).name.lower()).strip("_") or "model"
    name = name[1 - _LONGEST_NAME :]
    return f"_{name}" if name[0].isdigit() else name


def write_pgvector(table: VectorTable, name: str) -> Iterator[bytes]:
    """Yield the script. It is one transaction, so a failure changes nothing. It drops no table.

    Values are only ever COPY's data. psql would read the data of a COPY that failed to start as
    commands, which is why it is told to stop at the first error.
    """
    fields = [f"{_quoted(column.name)} {_TYPES[column.type]}" for column in table.columns]
    setup = ""
    if table.vectors is not None:
        fields.append(f"embedding vector({table.vectors.shape[1]}) NOT NULL")
        setup = "CREATE EXTENSION IF NOT EXISTS vector;\n"
    yield (
        "\\set ON_ERROR_STOP on\n"
        "SET client_encoding = 'UTF8';\n"
        f"BEGIN;\n{setup}"
        f"CREATE TABLE {_quoted(name)} ({', '.join(fields)});\n"
        f"COPY {_quoted(name)} FROM stdin;\n"
    ).encode()
    for block in table.blocks(_ROWS_AT_ONCE):
        cells = [[_cell(column, value) for value in column.read(block)] for column in table.columns]
        if table.vectors is not None:
            cells.append([b"[%b]" % row for row in decimal_rows(table.vectors[block], b",")])
        yield b"".join(b"\t".join(row) + b"\n" for row in zip(*cells, strict=True))
    key = _quoted(table.columns[0].name)
    yield f"\\.\nALTER TABLE {_quoted(name)} ADD PRIMARY KEY ({key});\nCOMMIT;\n".encode()


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _cell(column: Column, value: Any) -> bytes:
    if value is None:
        return b"\\N"
    if column.type == "json":
        value = _NUL_IN_JSON.sub(lambda match: match[1] or "\ufffd", orjson.dumps(value).decode())
    return str(value).translate(_ESCAPES).encode()
