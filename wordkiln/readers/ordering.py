"""The values of `read.order_by` as numbers that sort."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from wordkiln.errors import InvalidInput
from wordkiln.readers.records import Column, Records

# A date that starts with its year is never ambiguous, however it is punctuated.
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[ T]+(\d\d?):)?")


class Ordering:
    """A parser of sort keys. A job's keys must be all numbers or all times, to be comparable."""

    def __init__(self) -> None:
        self._are_times: bool | None = None

    def positions(self, records: Records, values: list[Any], column: Column) -> list[float]:
        if not self._are_times:
            with suppress(TypeError, ValueError):
                # Floats arrive as they were written, so none is rounded here.
                if set(map(type, values)) <= {int, str}:
                    numbers: list[float] = [*map(int, values)]
                    self._are_times = False
                    return numbers
        positions: list[float] = []
        for value in values:
            if self._are_times is None:
                self._are_times = _number(value) is None
            position = _seconds(value) if self._are_times else _number(value)
            if position is None:
                raise InvalidInput(
                    f"{records.place(len(positions))}: {column.name!r} is {str(value)[:40]!r}. "
                    "read.order_by needs a number in every row, or in every row a time that "
                    "starts with its year, such as 2024-03-31 18:05.",
                    param=column.param,
                )
            positions.append(position)
        return positions


def _number(value: Any) -> float | None:
    for kind in (float,) if isinstance(value, float) else (int, float):
        with suppress(TypeError, ValueError, OverflowError):
            number = kind(value)
            return number if math.isfinite(number) else None
    return None


def _seconds(value: Any) -> float | None:
    """Parse a time into a Unix timestamp. A time with no zone is UTC on every machine."""
    for parse in (datetime.fromisoformat, _year_first, _month_named):
        with suppress(TypeError, ValueError, AttributeError, OverflowError):
            time = parse(value)
            return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    return None


def _year_first(text: str) -> datetime:
    return datetime.fromisoformat(
        _YEAR_FIRST.sub(_iso_start, text.strip().removesuffix(" UTC"), count=1)
    )


def _month_named(text: str) -> datetime:
    """Parse an RFC 2822 date. AM and PM are rejected, since the parser would ignore them."""
    if re.search(r"[ap]\.?m\b", text, re.IGNORECASE):
        raise ValueError(text)
    return parsedate_to_datetime(text)


def _iso_start(found: re.Match[str]) -> str:
    year, month, day, hour = found.groups()
    return f"{year}-{month:0>2}-{day:0>2}" + (f"T{hour:0>2}:" if hour else "")
