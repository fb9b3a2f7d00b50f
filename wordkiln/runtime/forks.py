"""Keeping the library usable in a forked process, as under gunicorn or `multiprocessing`.

Only the forking thread lives on in the child. A lock that another thread held would stay held.
"""

import os
import sys
import threading
from collections.abc import Callable
from functools import cached_property
from weakref import WeakSet

_LOCKS: "WeakSet[threading.Lock]" = WeakSet()


def on_fork(**hooks: Callable[[], object]) -> None:
    if sys.platform != "win32":
        os.register_at_fork(**hooks)


def fork_safe_lock() -> threading.Lock:
    """Return a lock that is released in a forked child.

    The state that it guards must stay valid if an update is left half done.
    """
    _LOCKS.add(lock := threading.Lock())
    return lock


def _release_locks() -> None:
    for lock in _LOCKS:
        if lock.locked():
            lock.release()


def _renew_property_locks() -> None:
    """Before Python 3.12, each `cached_property` holds a lock of its own while it computes."""
    modules = [module for name, module in sys.modules.items() if name.startswith("wordkiln.")]
    members = (each for module in modules for each in vars(module).values())
    for each in {member for member in members if isinstance(member, type)}:
        for attribute in vars(each).values():
            if isinstance(attribute, cached_property):
                attribute.lock = threading.RLock()  # type: ignore[attr-defined]


on_fork(after_in_child=_release_locks)
if sys.version_info < (3, 12):
    on_fork(after_in_child=_renew_property_locks)
