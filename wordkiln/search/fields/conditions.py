"""A filter's conditions, as ranges of the keys in `fields.keys`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from wordkiln.errors import InvalidInput
from wordkiln.search.fields.columns import Column, Value
from wordkiln.search.fields.keys import (
    EMPTY,
    LAST,
    NUMBER,
    SPELLING,
    number_key,
    spelling_key,
)
from wordkiln.search.fields.numbers import parse_number
from wordkiln.search.fields.times import DAY, parse_period
from wordkiln.text.numerals import other_spelling

_ISO_DATE = re.compile(r"\d{4}-\d\d")

KeyRange = tuple[str, str]
"""A first key, and the first one after the range."""


def key_ranges(name: str, column: Column, condition: Any) -> Iterator[KeyRange]:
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
    if column.problem or (column.type == "text" and not isinstance(value, str)):
        raise _untyped(name, column)
    if column.type == "text":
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
