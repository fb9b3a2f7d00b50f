"""Points at which a server can suspend or cancel a long computation."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar

PACER: ContextVar[Callable[[float], None] | None] = ContextVar("pacer", default=None)


def pause(seconds_ahead: float = 0) -> None:
    """Let other work go first, or raise if this work is no longer wanted.

    `seconds_ahead` is about how long it will be until the next pause, if that is known.
    """
    if pacer := PACER.get():
        pacer(seconds_ahead)


def paced(size: int, step: int) -> Iterator[slice]:
    """Yield slices of `step` items that cover `size` items, and call `pause` before each."""
    for start in range(0, size, step):
        pause()
        yield slice(start, min(start + step, size))
