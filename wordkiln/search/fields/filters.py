"""Finding and counting the documents whose kept fields have given values."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array
from wordkiln.runtime.pacing import pause
from wordkiln.search.documents import DocumentStore
from wordkiln.search.fields.columns import Column, Value
from wordkiln.search.fields.keys import (
    EMPTY,
    LAST,
    NUMBER,
    OTHER,
    SPELLING,
    Keys,
    index_fields,
    items_of,
    keys_of,
    number_key,
    spelling_key,
)
from wordkiln.search.fields.numbers import parse_number
from wordkiln.search.fields.times import DAY, parse_period
from wordkiln.search.results import Facet
from wordkiln.text.numerals import other_spelling

_ISO_DATE = re.compile(r"\d{4}-\d\d")

KeyRange = tuple[str, str]
"""A first key, and the first one after the range."""


class Filters:
    def __init__(self, store: DocumentStore) -> None:
        self._store = store

    @cached_property
    def _keys(self) -> Keys:
        """Release 0.2.0 stored no types, so its indexes' keys are made again from their fields."""
        arrays = self._store.arrays
        return Keys(
            arrays if "field_types" in arrays else index_fields(self._store, lambda _: pause())
        )

    def mask(self, conditions: Mapping[str, Any]) -> Array:
        """Return, for each document, whether all of the conditions hold."""
        passed = np.ones(len(self._store), bool)
        for name, condition in conditions.items():
            field, holds = self._field(name, "filter"), np.zeros(len(passed), bool)
            keys = self._keys
            for first, end in _ranges(name, keys.columns[field], condition):
                found = keys.between(field, first, end)
                holds[keys.rows[keys.starts[found.start] : keys.starts[found.stop]]] = True
            passed &= holds
        return passed

    def facet(self, name: str, counted: Array, limit: int) -> list[Facet]:
        """Return a field's commonest values among the documents of a mask. Ties are in order."""
        field, keys = self._field(name, "fields"), self._keys
        column = keys.columns[field]
        kinds = (SPELLING, SPELLING) if column.type == "text" or column.spelled else (NUMBER, OTHER)
        found = keys.between(field, kinds[0], kinds[1] + LAST)
        starts = keys.starts[found.start : found.stop + 1]
        running = np.append(0, np.cumsum(counted[keys.rows[starts[0] : starts[-1]]]))
        counts = np.diff(running[starts - starts[0]])
        best = np.argsort(-counts, kind="stable")[: min(limit, np.count_nonzero(counts))]
        # A value is shown as the first document that has it spells it.
        holders = self._store.fields(keys.rows[starts[best]].tolist())
        return [
            Facet(value, int(counts[at]))
            for at, fields in zip(best.tolist(), holders, strict=True)
            for value in [
                v for v in items_of(fields.get(name)) if keys[found[at]] in keys_of(column, v)
            ][:1]
        ]

    def _field(self, name: str, param: str) -> int:
        if name not in self._store.field_names:
            kept = ", ".join(map(repr, self._store.field_names)) or "none"
            raise InvalidInput(
                f"The field {name[:200]!r} was not kept; the kept fields are: {kept}. Use one of "
                "them, or build the index again with it in read.keep_fields.",
                param=param,
            )
        return self._store.field_names.index(name)


def _ranges(name: str, column: Column, condition: Any) -> Iterator[KeyRange]:
    if not isinstance(condition, Mapping):
        for value in condition if isinstance(condition, list) else [condition]:
            yield from _equal(name, column, value)
    elif "prefix" in condition:
        yield SPELLING + condition["prefix"], SPELLING + condition["prefix"] + LAST
    else:
        kind = SPELLING if column.type == "text" else NUMBER
        own = {sign: _bound(name, column, value) for sign, value in condition.items()}
        firsts = [own[sign][sign == "gt"] for sign in own.keys() & {"gt", "gte"}]
        ends = [own[sign][sign == "lte"] for sign in own.keys() & {"lt", "lte"}]
        yield max([kind, *firsts]), min([kind + LAST, *ends])


def _equal(name: str, column: Column, value: Value | None) -> list[KeyRange]:
    if value is None or value == "":
        return [_only(EMPTY)]
    is_text = isinstance(value, str)
    if not (column.spelled and is_text) and (typed := _typed(column, value)):
        return [typed]
    if column.ambiguous and (not is_text or _ISO_DATE.match(str(value))):
        raise _untyped(name, column)
    spellings = {value} if is_text else {value, other_spelling(str(value))}
    if isinstance(value, bool):
        spellings |= {str(value).upper()}
    return [_only(spelling_key(spelling)) for spelling in spellings]


def _bound(name: str, column: Column, value: Value) -> KeyRange:
    """Return the keys that equal a range's bound."""
    if column.type == "text":
        if column.problem or not isinstance(value, str):
            raise _untyped(name, column)
        return _only(spelling_key(value))
    if typed := _typed(column, value):
        return typed
    example = {"number": "12.5", "time": "2024-03-31", "boolean": "true"}[column.type]
    raise InvalidInput(
        f"The field {name!r} is of the type {column.type}, and {value!r:.60} is not clearly one. "
        f"Write it like {example}.",
        param="filter",
    )


def _typed(column: Column, value: Value) -> KeyRange | None:
    """Return the keys that equal a value in the column's type. A date is its whole day."""
    if column.type == "time":
        period, other = (parse_period(str(value), order) for order in (False, True))
        if period and other and period != other and not column.has_order:
            return None
        if not (period := (other or period) if column.european else (period or other)):
            return None
        first = period[0] - period[0] % DAY * column.whole_days
        return number_key(first), number_key(period[1])
    number = None if column.type == "text" else column.read(value)
    if column.type == "number" and isinstance(value, str) and "," not in value:
        number = parse_number(value) if parse_number(value) is not None else number
    if column.type == "boolean" and value in (0, 1, "0", "1"):
        number = int(value)
    return None if number is None else _only(number_key(number))


def _only(key: str) -> KeyRange:
    return key, key + "\0"


def _untyped(name: str, column: Column) -> InvalidInput:
    cause = column.problem or "its values are no numbers"
    return InvalidInput(
        f"The field {name!r} can be compared only as text, because {cause}. Write its numbers like "
        "1200.5 or its dates like 2024-03-31, and build the index again.",
        param="filter",
    )
