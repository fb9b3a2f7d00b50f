"""Starting our own programs, and making sure that they end on a signal or with their parent.

A signal handler must take no lock, not even the one inside `threading.Event.set`. A process often
gets two signals together, one sent to its group and one from its parent. The second handler then
runs inside the first, and would wait for that lock for ever.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)

_PARENT = "WORDKILN_PARENT_PID"


def command(module: str, *arguments: object) -> list[str]:
    """Return the command that runs one of our modules.

    `-P` keeps the current folder off the path.
    """
    return [sys.executable, "-P", "-m", "wordkiln.service.launcher", module, *map(str, arguments)]


def launch(
    arguments: list[str], environment: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    """Start a process that will end with this one, if it calls `exit_with_parent`."""
    return subprocess.Popen(arguments, env={**environment, _PARENT: str(os.getpid())}, **options)


def exit_on_stop_signals() -> None:
    """End at once on SIGTERM or Ctrl-C. This suits a program that is still starting."""
    for number in STOP_SIGNALS:
        signal.signal(number, exit_by_signal)


def exit_by_signal(number: int, frame: object = None) -> NoReturn:
    """End as the signal's default action would. It raises nothing that Python could swallow."""
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # Process 1 of a container is exempt from default actions.


def exit_with_parent(stop: Callable[[], None] | None = None) -> None:
    """Stop this process when its parent exits, if `launch` or multiprocessing started it.

    Unless `stop` says otherwise, the process sends itself SIGTERM.
    """
    pool = multiprocessing.parent_process()
    parent = pool.pid if pool else int(os.environ.pop(_PARENT, 0))

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        if stop:
            stop()
        else:
            os.kill(os.getpid(), signal.SIGTERM)

    if parent:
        threading.Thread(target=watch, name="parent-watch", daemon=True).start()
