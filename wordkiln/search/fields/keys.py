"""The sorted keys of the kept fields' values, each with the documents that have it.

A key is a field's number, a kind, and then a string that sorts as the values do, so every condition
is a range of keys. A value has a `SPELLING` key. In a column that is not text it also has a
`NUMBER` key, or an `OTHER` one if it is not of the column's type. A missing value has only an
`EMPTY` key.
"""

import re
import struct
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import orjson
from xxhash import xxh3_128_hexdigest

from wordkiln.jit.arrays import Array, Arrays, Counts, Ids
from wordkiln.search.documents import DocumentStore
from wordkiln.search.fields.columns import Column, Value, settle
from wordkiln.text.streams import Spans, as_bytes, as_stream

EMPTY, NUMBER, OTHER, SPELLING = "enos"
LONGEST_KEY = 128
"""A longer string is truncated and given a hash, so that it still equals only itself."""
LAST = "\U0010ffff"

_CONTROL = re.compile(r"[\x1e\x1f]")
_DOCUMENTS_AT_ONCE = 2048


class Keys:
    """The arrays of `index_fields`."""

    def __init__(self, arrays: Arrays) -> None:
        self.columns = [Column(*column) for column in orjson.loads(arrays["field_types"].data)]
        self.starts: Counts = arrays["filter_starts"]
        self.rows: Ids = arrays["filter_rows"]
        self._text, self._bounds = arrays["filter_keys"].data, arrays["filter_keys_bounds"].data

    def between(self, field: int, first: str, end: str) -> range:
        """Return the numbers of a field's keys from `first` up to, but not including, `end`."""
        keys = (as_bytes(f"{field:03x}{key}").tobytes() for key in (first, end))
        return range(*map(partial(bisect_left, range(len(self.starts) - 1), key=self._bytes), keys))

    def __getitem__(self, number: int) -> str:
        """Return a key without its field."""
        return self._bytes(number)[3:].decode()

    def _bytes(self, number: int) -> bytes:
        return self._text[self._bounds[number] : self._bounds[number + 1] - 1].tobytes()


def items_of(value: Any) -> list[Value]:
    """Return the values that a field holds. Each item of a list counts, and null is `""`."""
    items = value if isinstance(value, list) else [value]
    return ["" if item is None else item for item in items if not isinstance(item, list | dict)]


def keys_of(column: Column, value: Value) -> list[str]:
    if column.is_missing(value):
        return [EMPTY, spelling_key(value)] if value else [EMPTY]
    if column.type == "text":
        return [spelling_key(value)]
    number, spelled = column.read(value), spelling_key(value)
    return [spelled, OTHER + spelled if number is None else number_key(number)]


def spelling_key(value: Value) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if len(text) > LONGEST_KEY or _CONTROL.search(text):
        text = _CONTROL.sub(" ", text[:LONGEST_KEY]) + xxh3_128_hexdigest(as_bytes(text).data)
    return SPELLING + text


def number_key(number: float) -> str:
    """Return a float's bits in an order that sorts as text, then a long integer's remainder."""
    nearest = float(number) + 0.0
    (bits,) = struct.unpack(">Q", struct.pack(">d", nearest))
    lost = int(number) - int(nearest)
    ordered = bits ^ (2**64 - 1 if bits >> 63 else 2**63)
    return f"{NUMBER}{ordered:016x}{(lost + 2**63) % 2**64:016x}"


def index_fields(
    store: DocumentStore, known: Mapping[str, Column], on_progress: Callable[[float], None]
) -> dict[str, Array]:
    """Settle each field's type, and return the arrays of `Keys`. `known` has earlier types."""
    # A value's type is part of its identity here, since Python takes True for 1.
    found: list[dict[tuple[type, Value], array[int]]] = [
        defaultdict(partial(array, "i")) for _ in store.field_names
    ]
    for first in range(0, len(store), _DOCUMENTS_AT_ONCE):
        on_progress(first / len(store))
        some = range(first, min(first + _DOCUMENTS_AT_ONCE, len(store)))
        for row, fields in zip(some, store.fields(some), strict=True):
            for values, name in zip(found, store.field_names, strict=True):
                for item in items_of(fields.get(name)):
                    values[type(item), item].append(row)
    columns, keys, sizes, rows = [], [], [0], array("i")
    for field, values in enumerate(found):
        on_progress(1)
        columns.append(settle([value for _, value in values], known.get(store.field_names[field])))
        holders = defaultdict[str, list[int]](list)
        for (_, value), own in values.items():
            for key in keys_of(columns[-1], value):
                holders[key] += own
        for key in sorted(holders):
            keys.append(f"{field:03x}{key}")
            rows.extend(sorted({*holders[key]}))
            sizes.append(len(rows))
    text = as_stream(keys)
    return {
        "field_types": np.frombuffer(orjson.dumps([*map(tuple, columns)]), np.uint8),
        "filter_keys": text,
        "filter_keys_bounds": np.append(0, Spans.of(text).ends + 1),
        "filter_starts": np.array(sizes, np.int64),
        "filter_rows": np.array(rows, np.int32),
    }
