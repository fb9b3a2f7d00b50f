"""Python imports this at start-up if it is on the path. `tests.harness.traps` puts it there."""

import json
import os
import pkgutil
from pathlib import Path

LAUNCHER = int(os.environ.get("WORDKILN_PARENT_PID", -1))
"""The only parent that may be signalled: an orphan's new parent is none of ours."""


def _set_trap(folder):
    """Each file in the folder names a step. The first process to reach it signals itself."""
    for trap in folder.glob("*.armed"):
        step = json.loads(trap.read_text())
        owner, _, name = step["function"].rpartition(".")
        target = pkgutil.resolve_name(owner)
        setattr(target, name, _trapped(getattr(target, name), trap, step))


def _trapped(function, trap, step):
    def spring(when):
        if when == step["when"] and trap.exists():
            trap.rename(trap.with_suffix(".sprung"))
            if step["with_parent"] and os.getppid() == LAUNCHER:
                os.kill(LAUNCHER, step["signal"])
            os.kill(os.getpid(), step["signal"])

    def trapped(*arguments, **keywords):
        spring("before")
        result = function(*arguments, **keywords)
        spring("after")
        return result

    return trapped


_set_trap(Path(os.environ["WORDKILN_TEST_TRAPS"]))
