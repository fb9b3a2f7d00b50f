"""The wanted columns of a Parquet file."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from wordkiln.core.context import JobContext
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.readers.parquet_size import checked_row_bytes
from wordkiln.readers.parsers.json_values import as_json_value
from wordkiln.readers.records import Column, Records, column_index, column_indices, present_columns
from wordkiln.readers.unpack import Member
from wordkiln.runtime.extras import import_extra

pa, pc, pq = (
    import_extra(module, "parquet", "Reading Parquet")
    for module in ("pyarrow", "pyarrow.compute", "pyarrow.parquet")
)

_BATCH_BYTES = 1 << 20
_MAX_BATCH_ROWS = 1 << 13


def parquet_records(
    member: Member, columns: Sequence[Column], context: JobContext
) -> Iterator[Records]:
    with ExitStack() as stack:
        # The index is at the file's end, so one that is packed is first unpacked to disk.
        if (file := member.file) is None:
            file = stack.enter_context(NamedTemporaryFile(dir=context.scratch))
            shutil.copyfileobj(member.stream, file)
        with _translating_errors(member):
            yield from _records(member.name, file, columns, context.max_unpacked_bytes)


def parquet_names(member: Member) -> list[str]:
    with _translating_errors(member):
        schema = pq.read_schema(member.file or pa.BufferReader(member.stream.read()))
    return [inner.name for field in schema for inner in field.flatten()]


def extend_parquet(
    member: Member, names: Sequence[str], added: Mapping[int, Sequence[Any]], target: Path
) -> None:
    with _translating_errors(member):
        table = pq.read_table(member.file or pa.BufferReader(member.stream.read()))
    for name, values in zip(names, zip(*added.values(), strict=True), strict=True):
        is_text = str in map(type, values)
        cells = [str(own) if is_text and own is not None else own for own in values]
        table = table.append_column(name, pa.array(cells))
    pq.write_table(table, target)


@contextmanager
def _translating_errors(member: Member) -> Iterator[None]:
    try:
        yield
    except TooLarge as error:
        raise TooLarge(f"{member.name}: {error.message}", param="files") from None
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InvalidInput(
            f"{member.name} cannot be read as Parquet ({error}). If it is damaged or cut "
            "short, export it again; if it has another format, set read.format.",
            param="files",
        ) from error


def _records(
    name: str, file: IO[bytes], columns: Sequence[Column], max_bytes: int
) -> Iterator[Records]:
    table = pq.ParquetFile(file, buffer_size=_BATCH_BYTES, pre_buffer=False)
    fields = list(table.schema_arrow)
    columns = present_columns(columns, [field.name for field in fields])
    paths = [_path(name, fields, column, column.name) for column in columns]
    first, tops = 1, list(dict.fromkeys(path[0] for path in paths))
    row_bytes = checked_row_bytes(file, tops, max_bytes)
    size = min(_MAX_BATCH_ROWS, 1 + int(_BATCH_BYTES / (row_bytes + 1)))
    for batch in table.iter_batches(size, columns=tops, use_threads=False):
        arrays = [
            pc.struct_field(batch[top], inner) if inner else batch[top] for top, *inner in paths
        ]
        values = [_values(*each) for each in zip(arrays, columns, strict=True)]
        if len(batch):
            rows = range(first, first + len(batch))
            yield Records(name, rows, columns, values, "row", has_numerals=False)
        first += len(batch)


def _path(file: str, fields: list[Any], column: Column, name: str) -> list[str]:
    """Return a column's path of names. Dots in `name` may lead into a struct."""
    names = [field.name for field in fields]
    outer, _, inner = name.partition(".")
    if inner and not column_indices(name, names):
        for field in (fields[at] for at in column_indices(outer, names)):
            if pa.types.is_struct(field.type):
                return [field.name, *_path(file, list(field.type), column, inner)]
    return [names[column_index(Column(name, column.param), names, file, "it")]]


def _values(array: Any, column: Column) -> list[Any]:
    """Convert an Arrow array to values of JSON's types."""
    if pa.types.is_timestamp(array.type):
        array = array.cast(pa.timestamp("us", array.type.tz), safe=False)
    values: list[Any] = array.to_pylist()
    if set(map(type, values)) <= {str, int, bool, type(None)}:
        return values
    return [as_json_value(value, column.typed) for value in values]
