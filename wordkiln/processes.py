"""Starting our own programs so that they end when their parent does, even by SIGKILL."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

_PARENT = "WORDKILN_PARENT_PID"


def command(module: str, *arguments: object) -> list[str]:
    """Runs one of our modules. `-P` keeps the current folder off the path."""
    return [sys.executable, "-P", "-m", "wordkiln.launcher", module, *map(str, arguments)]


def launch(
    arguments: list[str], environment: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    """Start a process that will end with this one, if it calls `exit_with_parent`."""
    return subprocess.Popen(arguments, env={**environment, _PARENT: str(os.getpid())}, **options)


def exit_with_parent(stop: Callable[[], None] | None = None) -> None:
    """If `launch` or multiprocessing started this process, stop it when they have gone.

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
