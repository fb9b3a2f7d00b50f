"""The places where long work may be made to wait, or to stop. Only a server does either."""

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
    """Slices of `step` items that cover `size`, with a pause before each."""
    for start in range(0, size, step):
        pause()
        yield slice(start, min(start + step, size))
