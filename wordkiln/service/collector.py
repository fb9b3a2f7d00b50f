"""Keeping Python's garbage collector away from a program's own code.

Imports make hundreds of thousands of objects, and few become garbage. At its usual pace, the
collector would walk them many times while a program starts, and again as it exits.
"""

import atexit
import gc

_USUAL = gc.get_threshold()
_OBJECTS_BETWEEN_RARE_COLLECTIONS = 500_000


def collect_rarely() -> None:
    """For a program that is starting."""
    gc.set_threshold(_OBJECTS_BETWEEN_RARE_COLLECTIONS)
    atexit.register(gc.freeze)


def collect_as_usual() -> None:
    """For one that has started. What it holds now is never walked again, so it holds no model."""
    gc.freeze()
    gc.set_threshold(*_USUAL)
