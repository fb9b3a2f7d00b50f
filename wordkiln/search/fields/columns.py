"""Settling a kept field's type from all of its values."""

import re
from collections.abc import Collection
from typing import Literal, NamedTuple

from wordkiln.search.fields.numbers import parse_number
from wordkiln.search.fields.times import parse_period
from wordkiln.text.numerals import as_integer

Value = str | int | float | bool

_TRUTHS = {"true": 1, "false": 0, "yes": 1, "no": 0, "是": 1, "否": 0}
_MISSING = {"", "-", "n/a", "#n/a", "na", "<na>", "nan", "nat", "none", "null"}
_DIGIT, _PADDED = re.compile(r"\d"), re.compile(r"0\d")
# With no comma, 1.234 is a fraction, as it is to pandas. A date that starts with its year is clear.
_DOUBTFUL = {"number": re.compile(".*,"), "time": re.compile(r"\s*\d\d?[-/.]")}
_AMBIGUOUS = {
    "number": "no value tells whether the comma in {} marks thousands or a fraction",
    "time": "no value tells the day from the month in {}",
}
_SAMPLE = 200


class Column(NamedTuple):
    type: Literal["text", "number", "time", "boolean"] = "text"
    european: bool = False
    """Whether numbers have a decimal comma, and dates have the day before the month."""
    spelled: bool = False
    """Whether a number's spelling matters, as that of 007 does, or of 1.10 beside 1.1."""
    whole_days: bool = False
    """Whether the times are all dates."""
    has_order: bool = False
    """Whether some date shows the order of day and month, in which a filter's are then read."""
    problem: str | None = None
    """Why a column that looks like numbers or times is only text."""
    ambiguous: bool = False
    """Whether that is because its values can be read in two ways."""
    is_empty: bool = False
    """Whether it has no value at all, so that a later segment may settle its type."""

    def read(self, value: Value) -> float | None:
        """Return a value as the number by which it sorts, or None if it is not of the type."""
        if self.type == "boolean":
            return _TRUTHS.get(str(value).strip().lower())
        if self.type == "number":
            return parse_number(value, ".,"[self.european]) if isinstance(value, str) else value
        if self.type == "time" and isinstance(value, str):
            return (parse_period(value, self.european) or [None])[0]
        return None

    def is_missing(self, value: Value) -> bool:
        """Return whether a value stands for none. In text, `NA` may be Namibia."""
        return value == "" if self.type == "text" else _is_missing(value)


def settle(values: Collection[Value], known: Column | None = None) -> Column:
    """Return the type of a column that has these distinct values.

    `known` is its type in earlier segments, which these values keep. If they spell it in another
    way, they are read in their own. If they do not fit it, the column says so as its `problem`.
    """
    present = [value for value in values if not _is_missing(value)]
    own = _settle(present) if present else Column(is_empty=True)
    if known is None or known.type == "text":
        return own if known is None else known
    misfits = [v for v in present if known.read(v) is None and _DIGIT.search(str(v))]
    is_unsure = known.type == "time" and own.ambiguous and not known.has_order
    if not (misfits or is_unsure):
        has_times = any(":" in str(value) for value in present)
        return known._replace(spelled=own.spelled, whole_days=known.whole_days and not has_times)
    if own.type == known.type:
        return own
    return known._replace(problem=own.problem or f"{misfits[0]!r:.60} is no {known.type}")


def combined(earlier: Column, later: Column) -> Column:
    """Return the column by which a filter is read, given its types in two segments."""
    return earlier._replace(
        spelled=earlier.spelled or later.spelled,
        whole_days=earlier.whole_days and later.whole_days,
        problem=earlier.problem or later.problem,
    )


def _settle(present: list[Value]) -> Column:
    """Words with no digit, such as `unknown`, may stand among numbers or times, up to a half."""
    if all(str(value).strip().lower() in _TRUTHS for value in present):
        return Column("boolean")
    figures = [value for value in present if _DIGIT.search(str(value))]
    if not figures or 2 * len(figures) < len(present):
        return Column()
    number = _settle_as(Column("number"), figures)
    if number and not number.problem:
        return number
    return _settle_as(Column("time"), figures) or number or Column()


def _settle_as(usual: Column, values: list[Value]) -> Column | None:
    """Return the column in the convention that fits all values, or None if most fit neither."""
    other, sample = usual._replace(european=True), values[:: 1 + len(values) // _SAMPLE]
    if 2 * sum(usual.read(v) is not None or other.read(v) is not None for v in sample) < len(
        sample
    ):
        return None
    readings = [*map(usual.read, values)]
    is_plain = None not in readings and not any(map(_DOUBTFUL[usual.type].match, map(str, values)))
    others = readings if is_plain else [*map(other.read, values)]
    if None in readings and None in others:
        first, second = (values[each.index(None)] for each in (readings, others))
        if first == second:
            return Column(problem=f"{first!r:.60} is no {usual.type}")
        problem = f"no one way of writing fits both {first!r:.60} and {second!r:.60}"
        return Column(problem=problem, ambiguous=True)
    if None not in readings + others and readings != others:
        value = next(v for v, a, b in zip(values, readings, others, strict=True) if a != b)
        return Column(problem=_AMBIGUOUS[usual.type].format(repr(value)), ambiguous=True)
    column, numbers = (other, others) if None in readings else (usual, readings)
    if column.type == "time":
        whole_days = all(":" not in str(value) for value in values)
        return column._replace(whole_days=whole_days, has_order=readings != others)
    texts = {as_integer(v): n for v, n in zip(values, numbers, strict=True) if isinstance(v, str)}
    return column._replace(
        spelled=len({*texts.values()}) < len(texts) or any(map(_PADDED.match, texts))
    )


def _is_missing(value: Value) -> bool:
    return isinstance(value, str) and value.strip().lower() in _MISSING
