"""The cost estimates of the queries that run a pretrained encoder."""

from collections.abc import Iterable, Sequence
from functools import cache

from wordkiln.core.queries.cost import Cost
from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.runtime.resources import available_cores

# A request up to this estimate shares a pass with others: a passage, or a dozen short texts.
_MAX_SHARED_TIME = 60_000
_TIME_PER_TEXT = 50

_cores = cache(available_cores)


def encoding_time(encoder: Encoder, texts: Iterable[str]) -> float:
    """Return the time to encode some texts, in the microseconds of a `Cost`."""
    return sum(_TIME_PER_TEXT + 1e6 * encoder.estimate_seconds(text) for text in texts)


def encoding_cost(encoder: Encoder, texts: Sequence[str], items: int) -> Cost:
    """Estimate a request of `items` items that encodes these texts.

    The time counts as a scan, so that a slice has enough texts to keep every core busy. For the
    same reason it is divided among the cores.
    """
    time = encoding_time(encoder, texts)
    each = time / max(1, items) / _cores()
    return Cost(item=10, scan=each, light=time <= _MAX_SHARED_TIME)
