"""The worker's handle on the child process that runs one job."""

import os
import signal
import subprocess
from contextlib import suppress
from typing import Self

from wordkiln.db.leases import Lease
from wordkiln.settings import Settings
from wordkiln.tether import command, launch


class JobProcess:
    """Started before there is a job, so that its imports are done by the time one arrives."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._process = self._start()
        self._asked_to_stop = False
        self._ended_by_us = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def assign(self, lease: Lease) -> None:
        if self._process.poll() is not None:  # It died while waiting, which is not the job's fault.
            self.kill()
            self._process = self._start()
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{lease}\n".encode())

    def wait(self, seconds: float) -> bool:
        """Whether it has ended."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode is not None

    def ask_to_stop(self) -> None:
        if not self._asked_to_stop:
            self._asked_to_stop = True
            self._process.terminate()

    def kill(self) -> None:
        """End it, and whatever it started."""
        assert self._process.stdin
        if self._process.stdin.closed:
            return
        self._ended_by_us = self._process.poll() is None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._process.stdin.close()

    def crash(self) -> str | None:
        """Why the process ended, if it died. SIGTERM is how a job is handed back."""
        status = self._process.returncode
        if self._ended_by_us or status in (None, 0, -signal.SIGTERM):
            return None
        if status == -signal.SIGKILL:
            return (
                "its process was killed by SIGKILL, which usually means that memory ran out; "
                "lower dim or max_vocab, or give the trainer more memory"
            )
        if status < 0:
            return f"its process was killed by {signal.Signals(-status).name}"
        return f"its process exited with status {status}; the trainer's log has the details"

    def _start(self) -> subprocess.Popen[bytes]:
        # Its own process group keeps Ctrl-C from it. It stays in our session, because Linux weighs
        # priorities only within a session.
        return launch(
            command("trainer.child", self._settings.trainer_nice),
            self._settings.environment(),
            stdin=subprocess.PIPE,
            bufsize=0,
            process_group=0,
        )
