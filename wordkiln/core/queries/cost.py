"""The cost estimate of a query, which a server computes before it starts any work.

Times are microseconds of one slow core, and are right to within a few times. They decide whether a
query is refused, whether it may run on the event loop, and how its batch is sliced.
"""

from typing import Any, NamedTuple

BYTES_PER_VALUE = 8
WRITE, MULTIPLY = 0.025, 2e-5
"""The time to write one number as JSON, and to multiply one in a scan."""
MAX_LIGHT_SEARCHES = 8
"""More searches than this in one request would delay the others that share its pass."""
SHORT_TEXT = 16
"""A text up to this length is not normalised to measure it, which would cost more than it tells."""


class Cost(NamedTuple):
    """The time and the memory that a query takes on one version, per unit of its request."""

    item: float = 0
    """The time for each item of the batch."""
    part: float = 0
    """The time for each word or text in an item."""
    char: float = 0
    """The time for each character."""
    scan: float = 0
    """The time for each item's share of a pass over the version's rows."""
    scan_by_part: bool = False
    setup: float = 0
    """The time that each slice of the batch spends again. With no batch, the whole query's."""
    once: float = 0
    """The time for work that the slices share."""
    values: int = 0
    """The values in the reply for each item."""
    char_values: float = 0
    """The values in the reply for each character."""
    other_values: int = 0
    """The values in the reply or in memory, whatever the batch."""
    held: float = 0
    """The values in memory for each character of the current item."""
    lone: Any = None
    """A text outside the batch, which is held whole as an item is."""
    param: str | None = None
    """The field to blame for a large reply, if it is not the batch."""
    light: bool = False
    """Whether a low estimate guarantees that the query is quick."""


def whole_version_cost(kind: object, request: object) -> Cost:
    """Estimate a query that only the version's size bounds. It runs long, but is not refused."""
    return Cost(setup=50_000)


def word_cost_key(word: str) -> tuple[int, bool] | None:
    """Return all that a short word's cost depends on, or None for a long word."""
    return (len(word), word.isascii()) if len(word) <= SHORT_TEXT else None
