"""A field's values as texts, ids and labels."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from wordkiln.errors import InvalidInput
from wordkiln.training.readers.records import Column, Records

ITEM_GAP = "\n"
"""Parts the items of a list, joined fields and the rows of a group."""

# Commas are required: Python would join strings that have none between them.
_STRING = r"""(?:"(?:[^"\\]|\\["\\nrtux])*"|'(?:[^'\\]|\\['\\nrtux])*')"""
_STRING_LIST = re.compile(rf"\[\s*(?:{_STRING}(?:\s*,\s*{_STRING})*\s*)?\]")


def as_texts(records: Records, values: list[Any], column: Column) -> list[str]:
    if (kinds := set(map(type, values))) <= {str, int}:
        return values if kinds == {str} else [*map(str, values)]
    return [ITEM_GAP.join(items) for items in _items(records, values, column)]


def as_labels(
    records: Records, values: list[Any], column: Column, separator: str | None
) -> list[tuple[str, ...]]:
    """Each label once, as written. A blank is no label."""
    if values.count(None) == len(values):
        return [()] * len(values)
    if set(map(type, values)) == {str}:
        labels = {
            cell: _labels(_as_list(cell) if cell.startswith("[") else [cell], separator)
            for cell in set(values)
        }
        return [*map(labels.__getitem__, values)]
    return [_labels(items, separator) for items in _items(records, values, column)]


def _labels(items: list[str], separator: str | None) -> tuple[str, ...]:
    if separator:
        items = [part.strip() for item in items for part in item.split(separator)]
    return tuple(dict.fromkeys(filter(str.strip, items)))


def _as_list(cell: str) -> list[str]:
    """The strings of a list that a table's cell spells, as JSON or pandas does; or the cell."""
    for parse in (json.loads, ast.literal_eval) if _STRING_LIST.fullmatch(cell) else ():
        with suppress(ValueError, SyntaxError):
            return list(parse(cell))
    return [cell]


def as_ids(records: Records, values: list[Any], column: Column) -> list[str]:
    kinds = set(map(type, values))
    if kinds == {int}:
        return [*map(str, values)]
    ids = values if kinds == {str} else [_written(value) or "" for value in values]
    if all(map(str.strip, ids)):
        return ids
    at = [*map(str.strip, ids)].index("")
    raise InvalidInput(
        f"{records.place(at)}: {column.name!r} is empty, or is not a string or a number. Give "
        f"every row one, or set {column.param} to another field.",
        param=column.param,
    )


def as_item_lines(records: Records, values: list[Any], column: Column, whole: bool) -> list[str]:
    """Texts with one token on each line. A string is one only if it is to stay `whole`."""
    if not whole:
        values = [value.split() if isinstance(value, str) else value for value in values]
    elif set(map(type, values)) == {str} and ITEM_GAP not in "".join(values):
        return values
    return [
        ITEM_GAP.join([item.replace(ITEM_GAP, " ") for item in items])
        for items in _items(records, values, column)
    ]


def _items(records: Records, values: list[Any], column: Column) -> list[list[str]]:
    lists: list[list[str]] = []
    for value in values:
        items = value if isinstance(value, list) else [value]
        if (kinds := set(map(type, items))) == {int}:
            items = [*map(str, items)]
        elif kinds != {str}:
            items = [_written(item) for item in items if item is not None]
            if None in items:
                raise InvalidInput(
                    f"{records.place(len(lists))}: {column.name!r} holds neither a string nor a "
                    f"list of strings. Set {column.param} to a field that does; `outer.inner` "
                    "reaches into an object.",
                    param=column.param,
                )
        lists.append(items)
    return lists


def _written(value: Any) -> str | None:
    """A single value as text; None for anything else."""
    match value:
        case str():
            return value
        case bool():
            return "true" if value else "false"
        case int() | float():
            return str(value)
    return None
