"""Reading the wanted fields of JSON records."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any

import orjson

from wordkiln.errors import InvalidInput
from wordkiln.readers.records import (
    Column,
    Records,
    column_indices,
    listed,
    place_in,
    present_columns,
)

Run = tuple[Sequence[int], list[str]]
"""The number of each record, and its text."""

_ABSENT: Any = object()

# Half of a surrogate pair, which no encoding can store, unless the group matches.
_ESCAPE = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)

# pandas writes NaN for an empty cell, and people leave tabs in strings. orjson takes neither.
_LENIENT = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
# orjson would round an integer of over 64 bits, so such a kept value stays as it was written.
_LONG_INTEGER = re.compile(r"\d{19}")
_EXACT = json.JSONDecoder(
    parse_int=lambda text: int(text) if len(text) < 21 and -(2**63) <= int(text) < 2**64 else text,
    parse_constant=lambda _: None,
    strict=False,
)
AS_WRITTEN = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)


def json_records(
    name: str, runs: Iterable[Run], columns: Sequence[Column], unit: str
) -> Iterator[Records]:
    """Yield the wanted columns of each run. `unit` names a row, for messages."""
    where = partial(place_in, name, unit)
    unseen, first = [column for column in columns if not column.choices], None
    keys: set[str] = set()
    for rows, texts in runs:
        records = _parse(where, rows, texts)
        first = first or (rows[0], records[0])
        values, has_numerals = [], False
        if any(column.choices for column in columns):
            keys.update(*records)
        present = present_columns(columns, [*keys])
        for column in present:
            found = _values(records, column.name)
            kinds = set(map(type, found))
            if not column.typed and _has_floats(found, kinds):
                found = _values([*map(AS_WRITTEN.decode, texts)], column.name)
                has_numerals = True
            elif (
                column.typed and _has_floats(found, kinds) and _LONG_INTEGER.search("".join(texts))
            ):
                found = _values([*map(_EXACT.decode, texts)], column.name)
            if kinds != {object}:
                unseen = [other for other in unseen if other.name != column.name]
            if object in kinds:
                if column.required:
                    at = found.index(_ABSENT)
                    raise _no_key(where, rows[at], records[at], column)
                found = [None if value is _ABSENT else value for value in found]
            values.append(found)
        yield Records(name, rows, present, values, unit, has_numerals)
    if first and unseen:
        raise _no_key(where, *first, unseen[0])


def _has_floats(values: list[Any], kinds: set[type]) -> bool:
    lists = (value for value in values if isinstance(value, list)) if list in kinds else ()
    return float in kinds or float in map(type, chain.from_iterable(lists))


def _parse(
    where: Callable[[int], str], rows: Sequence[int], texts: list[str]
) -> list[dict[str, Any]]:
    with suppress(orjson.JSONDecodeError):
        records = [*map(orjson.loads, texts)]
        if set(map(type, records)) == {dict}:
            return records
    texts[:] = [_ESCAPE.sub(lambda found: found[1] or "?", text) for text in texts]
    return [_parse_one(where, row, text) for row, text in zip(rows, texts, strict=True)]


def _parse_one(where: Callable[[int], str], row: int, text: str) -> dict[str, Any]:
    try:
        record = _LENIENT.decode(text)
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON ({error.msg}, at character {error.colno:,})"
    except ValueError:
        cause = "it has a number of thousands of digits"
    except RecursionError:
        cause = "it is nested too deeply"
    else:
        if isinstance(record, dict):
            return record
        cause = "it is not a JSON object"
    raise InvalidInput(
        f"{where(row)}: {cause}. Give one whole object on each line, or one array of "
        "objects. For plain text, set read.format to text.",
        param="files",
    )


def _values(records: list[dict[str, Any]], key: str) -> list[Any]:
    try:
        return [*map(itemgetter(key), records)]
    except KeyError:
        spellings: dict[tuple[str, ...], str | None] = {}
        return [_value(record, key, spellings) for record in records]


def _value(record: dict[str, Any], key: str, spellings: dict[tuple[str, ...], str | None]) -> Any:
    """Look up a key as written, then in another letter case, then as a dotted path."""
    if key in record:
        return record[key]
    if (cache_key := (key, *record)) not in spellings:
        places = column_indices(key, cache_key[1:])
        spellings[cache_key] = cache_key[1 + places[0]] if len(places) == 1 else None
    if (spelling := spellings[cache_key]) is not None:
        return record[spelling]
    outer, _, inner = key.partition(".")
    if inner and isinstance(nested := _value(record, outer, spellings), dict | None):
        return None if nested is None else _value(nested, inner, spellings)
    return _ABSENT


def _no_key(
    where: Callable[[int], str], row: int, record: dict[str, Any], column: Column
) -> InvalidInput:
    every = ", and give it to every record" if column.required else ""
    return InvalidInput(
        f"{where(row)}: the record has no key {column.name!r}; it has {listed(record)}. "
        f"Set {column.param} to the right key{every}.",
        param=column.param,
    )
