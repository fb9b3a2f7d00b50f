"""Finding the documents whose kept fields have given values.

Each value is stored as one or two *keys*: strings that begin with the field's number, and sort as
the values do. The keys are in order, each with its rows, so every condition is a range of them.
A number also has the key of its spelling, and a string that spells a number has that number's
key, so a filter works alike on JSON and on CSV.
"""

import math
import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from xxhash import xxh3_128_hexdigest

from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Arrays
from wordkiln.text.streams import as_bytes

_NUMERAL = re.compile(r"\s*[-+]?(\d{1,300}\.?\d{0,300}|\.\d{1,300})([eE][-+]?\d{1,3})?\s*", re.A)
# A longer string is truncated and given a hash: it still equals only itself.
_LONGEST_KEY = 128
_TRUTHS = {"TRUE": "true", "True": "true", "FALSE": "false", "False": "false"}
_CONTROL = re.compile(r"[\x1e\x1f]")


def stored_keys(field: int, value: Any) -> Iterator[str]:
    """Return the keys under which a document's value is found. Each item of a list counts."""
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str):
            yield _key(field, item or None)
            if _NUMERAL.fullmatch(item):
                yield _key(field, int(item) if item.strip("+-").isdigit() else float(item))
        elif not isinstance(item, list | dict):
            yield _key(field, item)
            if type(item) in (int, float):
                yield _key(field, str(item))


class Filters:
    def __init__(self, arrays: Arrays, names: list[str], documents: int) -> None:
        self._arrays, self._names, self._documents = arrays, names, documents

    def mask(self, conditions: Mapping[str, Any]) -> Array:
        """Return, for each document, whether all of the conditions hold."""
        passed = np.ones(self._documents, bool)
        for name, condition in conditions.items():
            field, holds = self._field(name), np.zeros(self._documents, bool)
            starts, rows = self._arrays["filter_starts"], self._arrays["filter_rows"]
            for first, last in self._key_ranges(field, condition):
                holds[rows[starts[first] : starts[last]]] = True
            passed &= holds
        return passed

    def _field(self, name: str) -> int:
        if name not in self._names:
            kept = ", ".join(map(repr, self._names)) or "none"
            raise InvalidInput(
                f"The field {name[:200]!r} was not kept; the kept fields are: {kept}. Filter by "
                "one of them, or build the index again with it in read.keep_fields.",
                param="filter",
            )
        return self._names.index(name)

    def _key_ranges(self, field: int, condition: Any) -> Iterator[tuple[int, int]]:
        if not isinstance(condition, Mapping):
            for value in condition if isinstance(condition, list) else [condition]:
                key = _key(field, None if value == "" else value)
                yield self._place(key, after=False), self._place(key, after=True)
            return
        keys = {name: _key(field, bound) for name, bound in condition.items()}
        kind = next(iter(keys.values()))[:4]
        firsts = [self._place(keys[name], name == "gt") for name in keys.keys() & {"gt", "gte"}]
        lasts = [self._place(keys[name], name == "lte") for name in keys.keys() & {"lt", "lte"}]
        end = kind[:3] + chr(ord(kind[3]) + 1)
        yield max([self._place(kind, False), *firsts]), min([self._place(end, False), *lasts])

    def _place(self, key: str, after: bool) -> int:
        text, bounds = self._arrays["filter_keys"].data, self._arrays["filter_keys_bounds"].data
        return (bisect_right if after else bisect_left)(
            range(len(bounds) - 1),
            as_bytes(key).tobytes(),
            key=lambda at: text[bounds[at] : bounds[at + 1] - 1].tobytes(),
        )


def _key(field: int, value: str | float | bool | None) -> str:
    if value is None:
        return f"{field:03x}e"
    if isinstance(value, bool):
        value = str(value)
    if not isinstance(value, str):
        return f"{field:03x}n{_sortable(value)}"
    if len(value) > _LONGEST_KEY or _CONTROL.search(value):
        start = _CONTROL.sub(" ", value[:_LONGEST_KEY])
        value = start + xxh3_128_hexdigest(as_bytes(value).data)
    return f"{field:03x}s{_TRUTHS.get(value, value)}"


def _sortable(number: float) -> str:
    """Return a float's bits in an order that sorts as text, then a long integer's remainder."""
    nearest = float(number) + 0.0
    (bits,) = struct.unpack(">Q", struct.pack(">d", nearest))
    lost = int(number) - int(nearest) if math.isfinite(nearest) else 0
    return f"{bits ^ (2**64 - 1 if bits >> 63 else 2**63):016x}{(lost + 2**63) % 2**64:016x}"
