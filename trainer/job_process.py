"""The worker's handle on the child process that runs its jobs."""

import os
import select
import signal
import socket
from contextlib import suppress

from wordkiln.service.db.leases import Lease
from wordkiln.service.processes import command, launch
from wordkiln.service.settings import Settings


class JobProcess:
    """The child process, started before there is a job so that its imports are done in advance.

    Its standard input is a socket. The worker sends a lease, and the child replies with one byte if
    it has finished that job and can take another.
    """

    def __init__(self, settings: Settings) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            # A separate process group shields the child from Ctrl-C. The child stays in our
            # session, because Linux compares priorities only within a session.
            arguments = command("trainer.job.child", settings.trainer_nice)
            self._process = launch(arguments, settings.environment(), stdin=theirs, process_group=0)
        self._busy = False
        self._ended_by_us = False
        self._closed = False

    @property
    def idle(self) -> bool:
        """Whether the child is alive, and able to take a job."""
        return not self._busy and self._process.poll() is None

    def assign(self, lease: Lease) -> None:
        self._busy = True
        with suppress(ConnectionError):
            self._socket.sendall(f"{lease}\n".encode())

    def wait(self, seconds: float) -> bool:
        """Wait, and return whether the child has finished the job or died."""
        if select.select([self._socket], [], [], seconds)[0]:
            with suppress(ConnectionError):
                self._busy = not self._socket.recv(1)
            if self._busy:  # The child closed the socket.
                self._process.wait()
        return not self._busy or self._process.poll() is not None

    def ask_to_stop(self) -> None:
        """Send SIGTERM. Repeat until the child ends: a change of handler can lose a signal."""
        self._process.terminate()

    def close(self) -> None:
        """Kill the child and any process that it started."""
        if self._closed:
            return
        self._closed = True
        self._ended_by_us = self._process.poll() is None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._socket.close()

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
            return f"its process was killed by signal {-status} ({signal.strsignal(-status)})"
        return f"its process exited with status {status}; the trainer's log has the details"
