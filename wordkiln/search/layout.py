"""Where a version's arrays hold its segments.

The first segment's arrays have plain names, so an index of release 0.2.0 is one segment. Those of
segment n after it start with `segment_n_`. A segment's `alive` marks its undeleted documents.
"""

import re
from collections.abc import Container, Sequence
from itertools import count
from typing import Any

import numpy as np

from wordkiln.jit.arrays import Array, Arrays
from wordkiln.search.models import SHARED, Models
from wordkiln.search.segment import LiveSegment, Segment
from wordkiln.vectors.copies import under

ALIVE, NUMBERED = "alive", "numbered"

_LATER = re.compile(r"segment_\d+_")


def prefixes(arrays: Container[Any]) -> list[str]:
    """Return the prefix of each segment."""
    return [_prefix(at) for at in range(next(n for n in count(1) if not _has(arrays, n)))]


def open_segments(arrays: Arrays, models: Models) -> list[LiveSegment]:
    first = {name: arrays[name] for name in arrays if _is_the_firsts(name)}
    opened = []
    for own in [first, *(under(arrays, prefix) for prefix in prefixes(arrays)[1:])]:
        alive = own.pop(ALIVE, None)
        live = LiveSegment.of(Segment(own, models.roles))
        opened.append(live if alive is None else live.without(np.flatnonzero(alive == 0)))
    return opened


def segment_arrays(segments: Sequence[LiveSegment]) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for prefix, live in zip(map(_prefix, count()), segments, strict=False):
        arrays |= {prefix + name: array for name, array in live.segment.arrays.items()}
        if live.alive is not None:
            arrays[prefix + ALIVE] = live.alive.view(np.uint8)
    return arrays


def _prefix(number: int) -> str:
    return f"segment_{number}_" if number else ""


def _has(arrays: Container[Any], number: int) -> bool:
    return f"{_prefix(number)}passages" in arrays


def _is_the_firsts(name: str) -> bool:
    return not (name.startswith(SHARED) or name == NUMBERED or _LATER.match(name))
