"""The process-wide set-up of an API worker, which in-process tests do without."""

import os
import shutil
import signal
import sys
from types import FrameType
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits
from uvicorn import Config

from app.serving.change_signal import shared_folder
from wordkiln.service.gc_tuning import collect_as_usual
from wordkiln.service.logs import configure_logging
from wordkiln.service.processes import STOP_SIGNALS, exit_by_signal, exit_with_parent
from wordkiln.service.settings import Settings

if TYPE_CHECKING:
    from fastapi import FastAPI

# Python's default lets a busy thread keep the event loop waiting for 5 ms at a time.
_SWITCH_SECONDS = 0.0002


class _StopSignal:
    """A record of whether the server has been told to stop. Event streams end when it has."""

    def __init__(self) -> None:
        self._started = self._received = False
        self._server_handlers: dict[int, Any] = {}

    def install(self) -> None:
        """Handle the stop signals ahead of the server's own handlers."""
        self._server_handlers = {each: signal.signal(each, self._handle) for each in STOP_SIGNALS}

    def mark_started(self) -> None:
        self._started = True

    def is_set(self) -> bool:
        return self._received

    def _handle(self, number: int, frame: FrameType | None) -> None:
        # uvicorn would first finish starting, which means compiling kernels and loading versions.
        if not self._started:
            exit_by_signal(number)
        self._received = True
        self._server_handlers[number](number, frame)


stop_signal = _StopSignal()


class WorkerConfig(Config):
    def load(self) -> None:
        """Load the app. uvicorn calls this in each worker, just after it sets its own handlers."""
        stop_signal.install()
        super().load()


def create_worker() -> "FastAPI":
    # The import is slow, and the supervisor, which also imports this module, does not need it.
    from app.main import create_app

    settings = Settings()
    configure_logging(settings)
    app = create_app(settings)
    app.state.stopping, app.state.on_started = stop_signal, stop_signal.mark_started
    sys.setswitchinterval(_SWITCH_SECONDS)
    threadpool_limits(1)  # requests already run side by side, and idle BLAS threads spin
    app.state.on_warm = collect_as_usual
    exit_with_parent(_clean_up_and_stop)
    return app


def _clean_up_and_stop() -> None:
    """Remove the workers' shared folder and stop this worker, once the supervisor has died."""
    if folder := shared_folder():
        shutil.rmtree(folder, ignore_errors=True)
    os.kill(os.getpid(), signal.SIGTERM)
