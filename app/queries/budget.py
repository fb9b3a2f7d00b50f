"""Checking a query's cost estimate against the budget before it starts, and slicing its batch."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from app.serving.pool import SLICE_SECONDS
from wordkiln.core.kind import Kind
from wordkiln.core.queries.cost import Cost
from wordkiln.core.queries.request import Request
from wordkiln.errors import TooLarge
from wordkiln.runtime.pacing import pause
from wordkiln.service.settings import Settings
from wordkiln.text.costs import size_of

# Times are in microseconds. Up to `_LIGHT`, a query may run on the event loop.
_LIGHT, _SLICE = 2000, SLICE_SECONDS * 1e6
# A slice takes at least this many times its setup, and this many queries share a pass.
_TIMES_SETUP, _QUERIES_PER_PASS = 12, 64
_MOST_BYTES_PER_VALUE = 16
# An item may have this many characters, or else this many times the limit on a text.
_ITEM_CHARS, _TEXTS_PER_ITEM = 2_100_000, 2.1


class Estimate(NamedTuple):
    seconds: float
    light: bool
    """Whether the query may run on the event loop, apart from any pass over the version's rows."""
    slices: list[int]
    """The number of items in each slice of the batch."""


Estimator = Callable[[Any, Any], Cost]
_CACHE = WeakKeyDictionary[Kind, dict[Any, Estimate]]()
_MAX_CACHED = 1024


def estimate(query: Request[Any], kind: Kind, estimator: Estimator, settings: Settings) -> Estimate:
    """Return the estimate, or raise TooLarge if the reply, memory or time is past its limit."""
    if (key := query.cost_cache_key()) is None:
        return _estimate(query, estimator(kind, query), settings)
    cached = _CACHE.get(kind)
    if cached is None or len(cached) > _MAX_CACHED:
        cached = _CACHE[kind] = {}
    if (found := cached.get(key := (estimator, key))) is None:
        found = cached[key] = _estimate(query, estimator(kind, query), settings)
    return found


def _estimate(query: Request[Any], rates: Cost, settings: Settings) -> Estimate:
    items = query.items()
    each, part, char, scan, by_part, setup, once, values, per_char, others, held, *_, light = rates
    if rates.lone:
        _check_item(rates.lone, query, rates, settings)
    most_values, most_time = settings.max_reply_values, settings.max_query_seconds * 1e6
    if (values := max(len(items) * values, others)) > most_values:
        raise _too_many_values(
            f"The reply would count as {values:,} values", query, rates, settings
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
            _check_item(item, query, rates, settings)
    if (total := total + filled) > most_time:
        raise TooLarge(
            f"The query is estimated at over {settings.max_query_seconds:g} seconds of work, which "
            "is the limit. Send smaller batches or ask for less, or raise "
            "WORDKILN_MAX_QUERY_SECONDS.",
            param=query.batch or rates.param,
        )
    if all_chars * per_char > most_values:
        what = f"The reply could count as {all_chars * per_char:,.0f} values"
        raise _too_many_values(what, query, rates, settings)
    counts.append(count)
    return Estimate(total / 1e6, light and unscanned <= _LIGHT, counts)


def slices(query: Request[Any], cost: Estimate) -> Iterator[Request[Any]]:
    """Yield the request for each slice of the batch, with a pause before it."""
    if not query.batch:
        yield query
        return
    items = iter(query.items())
    for count in cost.slices:
        pause(cost.seconds / len(cost.slices))
        yield query.model_copy(update={query.batch: list(islice(items, count))})


def check_reply_bytes(size: int, settings: Settings) -> None:
    """Refuse a long reply whose length cannot be estimated, such as that of sparse rows."""
    if size > (limit := _MOST_BYTES_PER_VALUE * settings.max_reply_values):
        raise TooLarge(
            f"The reply is over {limit:,} bytes long. Send smaller batches, or raise "
            "WORDKILN_MAX_REPLY_VALUES."
        )


def _check_item(item: Any, query: Request[Any], rates: Cost, settings: Settings) -> None:
    """Refuse an item that is too large, since a slice cannot be smaller than one item."""
    chars = size_of(item, 1)[1]
    if chars > (limit := max(_ITEM_CHARS, _TEXTS_PER_ITEM * settings.max_text_length)):
        raise TooLarge(
            f"One item has {chars:,} characters once it is normalised, and the limit is "
            f"{limit:,.0f}. Split it, or raise WORDKILN_MAX_TEXT_LENGTH.",
            param=query.batch,
        )
    if (needed := chars * rates.held) > settings.max_reply_values:
        what = f"One item would need {needed:,.0f} values in memory"
        raise _too_many_values(what, query, rates, settings)


def _too_many_values(what: str, query: Request[Any], rates: Cost, settings: Settings) -> TooLarge:
    return TooLarge(
        f"{what}, and the limit is {settings.max_reply_values:,}. Send smaller batches or shorter "
        "texts, or raise WORDKILN_MAX_REPLY_VALUES.",
        param=rates.param or query.batch,
    )
