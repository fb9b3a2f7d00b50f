"""Measuring a Parquet file's decoded size without expanding its repeated values."""

from collections.abc import Collection
from typing import IO, Any

from wordkiln.errors import TooLarge
from wordkiln.runtime.extras import import_extra

pa, pc, pq = (
    import_extra(module, "parquet", "Reading Parquet")
    for module in ("pyarrow", "pyarrow.compute", "pyarrow.parquet")
)

# No real table shrinks so much: gzip cannot, whatever it is given.
_LARGEST_RATIO = 2000
_ALWAYS_ALLOWED = 1 << 30
_BATCH_BYTES = 1 << 26
_BATCH_ROWS = 1 << 16


def checked_row_bytes(file: IO[bytes], columns: Collection[str], max_bytes: int) -> float:
    """Return the mean row size of these top-level columns, in the row group where it is largest.

    Raise TooLarge if the file decodes to more than `max_bytes`, or to far more than its size
    explains. The caller puts the file's name before the message.
    """
    metadata, packed = pq.read_metadata(file), file.seek(0, 2)
    limit = min(max_bytes, max(_ALWAYS_ALLOWED, _LARGEST_RATIO * packed))
    prefixes, total, largest = tuple(f"{name}." for name in columns), 0, 0.0
    for number in range(metadata.num_row_groups):
        group, size = metadata.row_group(number), 0
        for chunk in map(group.column, range(group.num_columns)):
            if f"{chunk.path_in_schema}.".startswith(prefixes):
                size += chunk.total_uncompressed_size + 4 * chunk.num_values
                if total + size <= limit and chunk.physical_type == "BYTE_ARRAY":
                    size += _repeated_bytes(file, metadata, number, chunk, limit)
        if (total := total + size) > limit:
            raise TooLarge(
                f"its {packed:,} bytes unpack to at least {total:,} ({total / 1e9:,.1f} GB), "
                f"more than the limit of {limit:,} bytes. Drop the repeated rows, or split it.",
                param="files",
            )
        largest = max(largest, size / (group.num_rows or 1))
    return largest


def _repeated_bytes(file: IO[bytes], metadata: Any, group: int, chunk: Any, limit: int) -> int:
    """Return the decoded size of dictionary- or delta-encoded strings, which metadata omits."""
    path, rows, total = chunk.path_in_schema, _BATCH_ROWS, 0
    dictionary = (
        chunk.data_page_offset - chunk.dictionary_page_offset if chunk.has_dictionary_page else 0
    )
    if chunk.total_compressed_size - dictionary > 4 * chunk.num_values + (1 << 16):
        return 0  # Most of its strings are written out.
    if is_delta := any(name.startswith("DELTA") for name in chunk.encodings):
        # Arrow unpacks these, and no string is longer than its chunk.
        rows = 1 + _BATCH_BYTES // (1 + chunk.total_uncompressed_size)
    elif not dictionary:
        return 0
    table = pq.ParquetFile(file, metadata=metadata, read_dictionary=None if is_delta else [path])
    for batch in table.iter_batches(rows, [group], [path], use_threads=False):
        total += _string_bytes(batch.column(0))
        if is_delta and total > limit:
            break
    return total


def _string_bytes(array: Any) -> int:
    if pa.types.is_dictionary(array.type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if pa.types.is_struct(array.type):
        return sum(map(_string_bytes, array.flatten()))
    return _string_bytes(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)
