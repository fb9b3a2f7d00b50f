"""Tuning Python's garbage collector for a fast start and exit.

Imports make hundreds of thousands of objects, and few become garbage. At its usual pace, the
collector would walk them many times while a program starts, and again as it exits.
"""

import atexit
import gc

_USUAL = gc.get_threshold()
_OBJECTS_BETWEEN_RARE_COLLECTIONS = 500_000


def collect_rarely() -> None:
    """Make collections rare during start-up, and skip the collection at exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_RARE_COLLECTIONS)
    atexit.register(gc.freeze)


def collect_as_usual() -> None:
    """Freeze the objects made during start-up and restore the thresholds.

    Call it before any model is loaded, since frozen objects are never collected.
    """
    gc.freeze()
    gc.set_threshold(*_USUAL)
