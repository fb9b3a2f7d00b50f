"""What a worker process sets up around the app, which a test in process would not want."""

import gc
import os
import shutil
import signal
import sys
import threading
from types import FrameType

from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from app.main import create_app
from app.serving.change_signal import shared_folder
from wordkiln.logs import configure_logging
from wordkiln.processes import exit_with_parent
from wordkiln.settings import Settings

# Python's default lets a busy thread keep the event loop waiting for 5 ms at a time.
_SWITCH_SECONDS = 0.0002


def create_worker() -> FastAPI:
    settings = Settings()
    configure_logging(settings)
    app = create_app(settings)
    sys.setswitchinterval(_SWITCH_SECONDS)
    threadpool_limits(1)  # requests already run side by side, and idle BLAS threads spin
    gc.freeze()  # a full collection would pause every request to walk the imported modules
    for number in (signal.SIGINT, signal.SIGTERM):
        _also_set(app.state.stopping, number)
    exit_with_parent(_leave)
    return app


def _also_set(stopping: threading.Event, number: int) -> None:
    """Tell endless replies that the server is draining, which uvicorn does not."""
    drain = signal.getsignal(number)

    def handle(number: int, frame: FrameType | None) -> None:
        stopping.set()
        if callable(drain):
            drain(number, frame)

    signal.signal(number, handle)


def _leave() -> None:
    """If the supervisor is killed, leave no worker and no folder behind."""
    if folder := shared_folder():
        shutil.rmtree(folder, ignore_errors=True)
    os.kill(os.getpid(), signal.SIGTERM)
