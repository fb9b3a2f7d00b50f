"""`python -m wordkiln.service.launcher MODULE`: run a module of our own `app` or `trainer` package.

Users often have an `app/` of their own on PYTHONPATH, which a plain import would find first.
"""

import runpy
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from wordkiln.service.gc_tuning import collect_rarely
from wordkiln.service.processes import exit_on_stop_signals


class _ProgramFinder:
    """An import finder for the `app` and `trainer` packages that lie beside `wordkiln`."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if name not in ("app", "trainer"):
            return None
        return PathFinder.find_spec(name, [str(Path(__file__).parents[2])])


# multiprocessing imports this module again in each of the API's workers, as `__mp_main__`.
if __name__ in ("__main__", "__mp_main__"):
    collect_rarely()
    sys.meta_path.insert(0, _ProgramFinder)
    if sys.argv[1:2] != ["wordkiln"]:  # The command line handles Ctrl-C itself.
        exit_on_stop_signals()

if __name__ == "__main__":
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
