"""The input (`Column`) and the output (`Records`) of every format's reader."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from wordkiln.errors import InvalidInput

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Column:
    """A field that is wanted from each row."""

    name: str
    param: str
    """The setting that names it, for messages."""
    typed: bool = False
    """Whether a JSON number is wanted as a number, and not as it was written."""
    required: bool = False
    """Whether every JSON record must have the key. Otherwise one record in the file is enough."""


@dataclass(frozen=True)
class Records:
    file: str
    rows: Sequence[int]
    """Where each row starts in the file, from 1."""
    values: list[list[Any]]
    """For each wanted column, its value in each row."""
    unit: str = "line"
    """What `rows` counts."""
    has_numerals: bool = True
    """Whether some of its strings may be numbers as they were written, as a table's cells are."""

    def place(self, at: int) -> str:
        return f"{self.file}, {self.unit} {self.rows[at]:,}"


def column_indices(name: str, names: Sequence[str]) -> list[int]:
    """Return the indices of a name: exact matches, or else those that differ in case or spacing."""
    exact = [at for at, other in enumerate(names) if other == name]
    return exact or [
        at for at, other in enumerate(names) if _normalized(other) == _normalized(name)
    ]


def column_index(
    column: Column, names: Sequence[str], file: str, where: str, advice: str = ""
) -> int:
    """Return a column's index among `names`. Raise InvalidInput unless exactly one name matches."""
    match column_indices(column.name, names):
        case [place]:
            return place
        case []:
            raise InvalidInput(
                f"{file} has no column named {column.name!r}; {where} has {listed(names)}. "
                f"Set {column.param} to one of them.{advice}",
                param=column.param,
            )
        case places:
            raise InvalidInput(
                f"{file}, {where}: {len(places)} columns are named {column.name!r}. Rename all "
                "but one.",
                param=column.param,
            )


def listed(names: Iterable[str]) -> str:
    shown = [repr(name[:40]) for name in names]
    return ", ".join(shown[:20] + ["..."] * (len(shown) > 20)) or "none"


def _normalized(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())
