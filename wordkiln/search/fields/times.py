"""Dates and times as spreadsheets and pandas write them."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from dateutil import parser

Period = tuple[int, int]
"""The first microsecond since 1970 in UTC, and the first one after it."""

DAY = 86_400_000_000

_MONTH = re.compile(r"(\d{4})(?:[-/年](\d\d?)月?)?")
_CHINESE = re.compile(r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?日")
# With points, a date needs its whole year, or the version 1.2.10 would be one.
_YEAR_LAST = re.compile(r"(\d\d?)(?:([-/])\d\d?\2(?:\d{4}|\d\d)|\.\d\d?\.\d{4})(?![-/.\d])")
_OTHER_DATE = re.compile(
    r"\d{4}([-/.])\d\d?\1\d\d?(?![/.\d])"
    r"|(?:[a-z]{3,9},? )?(?:\d\d?[ -][a-z]{3,9}\.?[ ,-]+\d\d|[a-z]{3,9}\.? \d\d?\w{0,2},? \d{4})",
    re.IGNORECASE,
)
_CLOCK = re.compile(r":|T\d|\d ?[ap]m", re.IGNORECASE)
_EPOCH, _LONGEST = datetime(1970, 1, 1, tzinfo=UTC), 60


def parse_period(text: str, day_first: bool) -> Period | None:
    """Return the year, month, day or instant that a text names. With no zone it is in UTC."""
    text = _CHINESE.sub(r"\1-\2-\3 ", text[: _LONGEST + 1]).strip()
    try:
        if found := _MONTH.fullmatch(text):
            year, month = int(found[1]), int(found[2] or 1)
            later = (year, month + 1) if found[2] and month < 12 else (year + 1, 1)
            return _microseconds(datetime(year, month, 1)), _microseconds(datetime(*later, 1))
        time = _parse(text, day_first) if len(text) <= _LONGEST else None
    except (ValueError, OverflowError):
        return None
    if time is None:
        return None
    return (start := _microseconds(time)), start + (1 if _CLOCK.search(text) else DAY)


def _parse(text: str, day_first: bool) -> datetime | None:
    if found := _YEAR_LAST.match(text):
        time = parser.parse(text, dayfirst=day_first, tzinfos=_zone)
        # The library swaps the day and the month where the order asked for is impossible.
        return time if int(found[1]) == (time.day if day_first else time.month) else None
    if not _OTHER_DATE.match(text):
        return None
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return parser.parse(text, tzinfos=_zone)


def _zone(name: str | None, offset: int | None) -> Any:
    """Refuse a zone's abbreviation, since CST is both China's and Chicago's."""
    if name and offset is None:
        raise ValueError(name)
    return offset


def _microseconds(time: datetime) -> int:
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // timedelta(0, 0, 1)
