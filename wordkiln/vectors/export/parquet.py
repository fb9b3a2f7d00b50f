"""Writing vectors as a Parquet file, a row group at a time."""

from collections.abc import Iterator
from typing import Any

import orjson

from wordkiln.runtime.extras import import_extra
from wordkiln.vectors.export.table import Column, Outbox, VectorTable

_ROWS_PER_GROUP, _NUMBERS_PER_GROUP = 16_384, 2**21


def write_parquet(table: VectorTable) -> Iterator[bytes]:
    """Yield the file, with `vector` as a fixed-size list. A missing extra is refused at once."""
    parquet = import_extra("pyarrow.parquet", "parquet", "Writing Parquet")
    return _chunks(table, import_extra("pyarrow", "parquet", "Writing Parquet"), parquet)


def _chunks(table: VectorTable, arrow: Any, parquet: Any) -> Iterator[bytes]:
    types = {"text": arrow.string(), "integer": arrow.int64(), "json": arrow.string()}
    fields = [(column.name, types[column.type]) for column in table.columns]
    step = _ROWS_PER_GROUP
    if table.vectors is not None:
        fields.append(("vector", arrow.list_(arrow.float32(), table.vectors.shape[1])))
        step = min(step, _NUMBERS_PER_GROUP // table.vectors.shape[1])
    outbox, schema = Outbox(), arrow.schema(fields)
    with parquet.ParquetWriter(outbox, schema, use_dictionary=False) as writer:
        for block in table.blocks(step):
            values: list[Any] = [_values(column, block) for column in table.columns]
            if table.vectors is not None:
                rows = table.vectors[block]
                values.append(arrow.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1]))
            writer.write_table(arrow.table(values, schema=schema))
            yield outbox.take()
    yield outbox.take()


def _values(column: Column, block: slice) -> list[Any]:
    values = list(column.read(block))
    if column.type != "json":
        return values
    return [None if value is None else orjson.dumps(value).decode() for value in values]
