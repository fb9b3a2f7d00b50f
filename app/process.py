"""What a worker process sets up around the app, which a test in process would not want."""

import os
import shutil
import signal
import sys
from types import FrameType
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits
from uvicorn import Server

from app.serving.change_signal import shared_folder
from wordkiln.service.collector import collect_as_usual
from wordkiln.service.logs import configure_logging
from wordkiln.service.processes import STOP_SIGNALS, exit_by_signal, exit_with_parent
from wordkiln.service.settings import Settings

if TYPE_CHECKING:
    from fastapi import FastAPI

# Python's default lets a busy thread keep the event loop waiting for 5 ms at a time.
_SWITCH_SECONDS = 0.0002


def create_worker() -> "FastAPI":
    shutdown = _Shutdown()
    # Imported only now: it is slow, and uvicorn's own handler would make a signal wait for it.
    from app.main import create_app

    settings = Settings()
    configure_logging(settings)
    app = create_app(settings)
    app.state.stopping = shutdown
    sys.setswitchinterval(_SWITCH_SECONDS)
    threadpool_limits(1)  # requests already run side by side, and idle BLAS threads spin
    app.state.on_warm = collect_as_usual
    exit_with_parent(_clean_up_and_stop)
    return app


class _Shutdown:
    """Whether the server has been told to stop. Event streams end when it has."""

    def __init__(self) -> None:
        # uvicorn gives an app no other way to reach its server.
        handler: Any = signal.getsignal(signal.SIGTERM)
        self._server: Server = handler.__self__
        for number in STOP_SIGNALS:
            signal.signal(number, self._on_signal)
        if self._server.should_exit:
            exit_by_signal(signal.SIGTERM)

    def is_set(self) -> bool:
        return self._server.should_exit

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        # uvicorn would first finish starting, which means compiling kernels and loading versions.
        if not self._server.started:
            exit_by_signal(number)
        self._server.handle_exit(number, frame)


def _clean_up_and_stop() -> None:
    """If the supervisor is killed, leave no worker and no folder behind."""
    if folder := shared_folder():
        shutil.rmtree(folder, ignore_errors=True)
    os.kill(os.getpid(), signal.SIGTERM)
