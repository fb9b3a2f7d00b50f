"""A field's values as texts, ids and labels."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from wordkiln.errors import InvalidInput
from wordkiln.readers.records import Column, Records

ITEM_GAP = "\n"
"""The separator between a list's items, joined fields and the rows of a group."""

# Commas are required: Python would join strings that have none between them.
_STRING = r"""(?:"(?:[^"\\]|\\["\\nrtux])*"|'(?:[^'\\]|\\['\\nrtux])*')"""
_STRING_LIST = re.compile(rf"\[\s*(?:{_STRING}(?:\s*,\s*{_STRING})*\s*)?\]")
_NUMBER_LIST = re.compile(r"\[[-0-9., ]+\]")
_BITS = {"0", "1", "0.0", "1.0", "false", "true"}


class _EmptyList(tuple[str, ...]):
    pass


NO_LABEL = _EmptyList()
"""The labels of a row that explicitly has none, unlike a blank row. Compare with `is`."""


def as_texts(records: Records, values: list[Any], column: Column) -> list[str]:
    if (kinds := set(map(type, values))) <= {str, int}:
        return values if kinds == {str} else [*map(str, values)]
    return [ITEM_GAP.join(items) for items in _items(records, values, column)]


def as_labels(
    records: Records, values: list[Any], column: Column, separator: str | None
) -> list[tuple[str, ...]]:
    """Return each row's distinct labels, as written. A blank value is no label."""
    if values.count(None) == len(values):
        return [()] * len(values)
    if set(map(type, values)) == {str}:
        lists = {
            cell: _as_list(cell, separator) if cell.startswith("[") else [cell]
            for cell in set(values)
        }
        _refuse_matrix(records, [*lists.values()], column)
        labels = {cell: _labels(items, separator) for cell, items in lists.items()}
        return [*map(labels.__getitem__, values)]
    rows = _items(records, values, column)
    _refuse_matrix(records, rows, column)
    return [
        () if value is None else _labels(items, separator)
        for value, items in zip(values, rows, strict=True)
    ]


def _labels(items: list[str], separator: str | None) -> tuple[str, ...]:
    if separator:
        items = [part.strip() for item in items for part in item.split(separator)]
    labels = tuple(dict.fromkeys(filter(str.strip, items)))
    return labels or (NO_LABEL if separator or not items else ())


def _as_list(cell: str, separator: str | None) -> list[str]:
    """Parse a cell that holds a JSON or Python list. Any other cell is a list of one item.

    Without a separator, `[0, 5]` may be a range.
    """
    if separator and _NUMBER_LIST.fullmatch(cell):
        return [item.strip() for item in cell[1:-1].split(separator)]
    for parse in (json.loads, ast.literal_eval) if _STRING_LIST.fullmatch(cell) else ():
        with suppress(ValueError, SyntaxError):
            return list(parse(cell))
    return [cell]


def _refuse_matrix(records: Records, rows: list[list[str]], column: Column) -> None:
    """Reject a binary indicator matrix, which would give every text the labels 0 and 1."""
    width = len(rows[0])
    is_grid = width > 1 and all(len(row) == width and _BITS.issuperset(row) for row in rows)
    if is_grid and any(row != rows[0] or len(set(row)) < width for row in rows):
        raise InvalidInput(
            f"{records.place(0)}: the labels are a matrix of 0s and 1s. Give each text a list of "
            "its labels' names, which is empty if it has none, or fit a "
            "wordkiln.sklearn.TextClassifier, which takes a matrix.",
            param=column.param,
        )


def as_ids(records: Records, values: list[Any], column: Column) -> list[str]:
    kinds = set(map(type, values))
    if kinds == {int}:
        return [*map(str, values)]
    ids = values if kinds == {str} else [_scalar_text(value) or "" for value in values]
    if all(map(str.strip, ids)):
        return ids
    at = [*map(str.strip, ids)].index("")
    raise InvalidInput(
        f"{records.place(at)}: {column.name!r} is empty, or is not a string or a number. Give "
        f"every row one, or set {column.param} to another field.",
        param=column.param,
    )


def as_item_lines(records: Records, values: list[Any], column: Column, whole: bool) -> list[str]:
    """Return texts with one token per line. A string is split at white space unless `whole`."""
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
            items = [_scalar_text(item) for item in items if item is not None]
            if None in items:
                raise InvalidInput(
                    f"{records.place(len(lists))}: {column.name!r} holds neither a string nor a "
                    f"list of strings. Set {column.param} to a field that does; `outer.inner` "
                    "reaches into an object.",
                    param=column.param,
                )
        lists.append(items)
    return lists


def _scalar_text(value: Any) -> str | None:
    """Return a scalar as text, or None for any other value."""
    match value:
        case str():
            return value
        case bool():
            return "true" if value else "false"
        case int() | float():
            return str(value)
    return None
