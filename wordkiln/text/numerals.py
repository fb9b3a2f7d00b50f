"""Whole numbers that were written as floats, as pandas writes a column that has a gap."""

import re
from collections.abc import Iterable

_WHOLE = re.compile(r"(-?[0-9]+)(\.0)?")
_ALL_WHOLE = re.compile(r"\s*+(?:-?[0-9]++(?:\.0)?+(?:\s++|\Z))*+")
_FRACTION = re.compile(r"^-?[0-9]+\.(?!0$)[0-9]", re.MULTILINE)


def as_integer(name: str) -> str:
    """Turn `1.0` into `1`. Any other name, such as `1.10` or `v1.0`, stays as it is."""
    return found[1] if name.endswith(".0") and (found := _WHOLE.fullmatch(name)) else name


def other_spelling(name: str) -> str:
    """Turn `1.0` into `1` and `1` into `1.0`. Any other name stays as it is."""
    if found := _WHOLE.fullmatch(name):
        return found[1] if found[2] else f"{name}.0"
    return name


def has_fractions(names: Iterable[str]) -> bool:
    """Return whether some name is like `1.1`, which makes `1.0` a version and not the number 1."""
    return _FRACTION.search("\n".join(names)) is not None


class IntegerColumn:
    """A converter that drops `.0` from cells, while the column has held only whole numbers."""

    def __init__(self, holds_integers: bool = True) -> None:
        self._holds_integers = holds_integers

    def __call__(self, cells: list[str]) -> list[str]:
        if self._holds_integers:
            text = "\n".join(cells)
            self._holds_integers = _ALL_WHOLE.fullmatch(text) is not None
            if self._holds_integers and "." in text:
                return [cell.replace(".0", "") for cell in cells]
        return cells
