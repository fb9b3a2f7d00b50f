"""Killing or pausing a process at an exact step, with no hook for it in the product."""

import json
import os
import signal
from pathlib import Path


class Traps:
    """Start a process with `variables`; it and its children meet the traps set before that."""

    def __init__(self, folder):
        folder.mkdir()
        self._folder = folder
        hooks = Path(__file__).with_name("hooks")
        self.variables = {
            "PYTHONPATH": os.pathsep.join([str(hooks), os.environ["PYTHONPATH"]]),
            "WORDKILN_TEST_TRAPS": str(folder),
        }

    def set(self, when, function, number=signal.SIGKILL, with_parent=False):
        """`when` is `before` or `after`, and `function` a dotted name. Each trap springs once."""
        step = {"when": when, "function": function, "signal": number, "with_parent": with_parent}
        (self._folder / f"{when}-{function}.armed").write_text(json.dumps(step))

    @property
    def armed(self):
        return [trap.stem for trap in self._folder.glob("*.armed")]
