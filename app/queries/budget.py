"""Holding a query's estimate against the budget before it starts, and cutting its batch."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from app.queries.costs import Rates, likeness, rates_of, size_of
from app.serving.pool import SLICE_SECONDS
from wordkiln.core.kind import Kind
from wordkiln.core.queries.request import Request
from wordkiln.errors import TooLarge
from wordkiln.runtime.pacing import pause
from wordkiln.service.settings import Settings

# Times are in microseconds. Up to `_LIGHT`, a query may run on the event loop.
_LIGHT, _SLICE = 2000, SLICE_SECONDS * 1e6
# A slice is this many times its own setting up, and this many queries share a pass.
_TIMES_SETUP, _QUERIES_PER_PASS = 12, 64
_MOST_BYTES_PER_VALUE = 16
# An item may have this many characters, or else this many times the limit on a text.
_ITEM_CHARS, _TEXTS_PER_ITEM = 2_100_000, 2.1


class Estimate(NamedTuple):
    seconds: float
    light: bool
    """Whether all but its passes over the version's rows may run on the event loop."""
    scans: bool
    """Whether it has such passes."""
    slices: list[int]
    """The number of items in each."""


_KEPT = WeakKeyDictionary[Kind, dict[Any, Estimate]]()
_MOST_KEPT = 1024


def batch_of(asked: Request) -> Any:
    return getattr(asked, asked.batch) if asked.batch else ()


def estimate(asked: Request, kind: Kind, settings: Settings, as_matrix: bool) -> Estimate:
    """Raises TooLarge as soon as the reply, the memory or the time is seen to be past its limit."""
    if (key := likeness(asked)) is None:
        return _estimate(asked, kind, settings, as_matrix)
    kept = _KEPT.get(kind)
    if kept is None or len(kept) > _MOST_KEPT:
        kept = _KEPT[kind] = {}
    if key not in kept:
        kept[key] = _estimate(asked, kind, settings, as_matrix)
    return kept[key]


def _estimate(asked: Request, kind: Kind, settings: Settings, as_matrix: bool) -> Estimate:
    rates, items = rates_of(asked, kind, as_matrix), batch_of(asked)
    each, part, char, scan, by_part, setup, once, values, per_char, others, held, *_, light = rates
    if rates.lone:
        _check_item(rates.lone, asked, rates, settings)
    most_values, most_time = settings.max_reply_values, settings.max_query_seconds * 1e6
    if (values := max(len(items) * values, others)) > most_values:
        raise _too_many_values(
            f"The reply would count as {values:,} values", asked, rates, settings
        )
    room = max(_SLICE, _TIMES_SETUP * setup, 0 if by_part else _QUERIES_PER_PASS * scan)
    counts, count, filled, total, unscanned, all_chars = [], 0, setup, once, once + setup, 0
    for item in items:
        parts, chars = size_of(item)
        own = each + parts * part + chars * char
        # An expression is one part, with a word in every few characters.
        cost = own + (scan * max(parts, min(chars // 2, 100)) if by_part else scan)
        if count and filled + cost > room:
            counts.append(count)
            count, filled, total = 0, setup, total + filled
            if total > most_time:
                break
            pause()
        count, filled, unscanned = count + 1, filled + cost, unscanned + own
        all_chars += chars
        if chars > _ITEM_CHARS or chars * held > most_values:
            _check_item(item, asked, rates, settings)
    if (total := total + filled) > most_time:
        raise TooLarge(
            f"The query is estimated at over {settings.max_query_seconds:g} seconds of work, which "
            "is the limit. Send smaller batches or ask for less, or raise "
            "WORDKILN_MAX_QUERY_SECONDS.",
            param=asked.batch or rates.param,
        )
    if all_chars * per_char > most_values:
        what = f"The reply could count as {all_chars * per_char:,.0f} values"
        raise _too_many_values(what, asked, rates, settings)
    counts.append(count)
    return Estimate(total / 1e6, light and unscanned <= _LIGHT, scan > 0, counts)


def slices(asked: Request, cost: Estimate) -> Iterator[Request]:
    """The request for each slice of the batch, with a pause before it."""
    if not asked.batch:
        yield asked
        return
    items = iter(batch_of(asked))
    for count in cost.slices:
        pause(cost.seconds / len(cost.slices))
        yield asked.model_copy(update={asked.batch: list(islice(items, count))})


def check_reply_bytes(size: int, settings: Settings) -> None:
    """For the replies whose length only the work shows, such as those of sparse rows."""
    if size > (limit := _MOST_BYTES_PER_VALUE * settings.max_reply_values):
        raise TooLarge(
            f"The reply is over {limit:,} bytes long. Send smaller batches, or raise "
            "WORDKILN_MAX_REPLY_VALUES."
        )


def _check_item(item: Any, asked: Request, rates: Rates, settings: Settings) -> None:
    """No slice is smaller than an item."""
    chars = size_of(item, 1)[1]
    if chars > (limit := max(_ITEM_CHARS, _TEXTS_PER_ITEM * settings.max_text_length)):
        raise TooLarge(
            f"One item has {chars:,} characters once it is normalised, and the limit is "
            f"{limit:,.0f}. Split it, or raise WORDKILN_MAX_TEXT_LENGTH.",
            param=asked.batch,
        )
    if (needed := chars * rates.held) > settings.max_reply_values:
        what = f"One item would need {needed:,.0f} values in memory"
        raise _too_many_values(what, asked, rates, settings)


def _too_many_values(what: str, asked: Request, rates: Rates, settings: Settings) -> TooLarge:
    return TooLarge(
        f"{what}, and the limit is {settings.max_reply_values:,}. Send smaller batches or shorter "
        "texts, or raise WORDKILN_MAX_REPLY_VALUES.",
        param=rates.param or asked.batch,
    )
