"""Real processes for tests, and waiting on conditions rather than on the clock."""

import random
import signal
import socket
import subprocess
import time
from contextlib import suppress

import psutil

DEADLINE = 180


def wait_for(condition, what="the condition", seconds=DEADLINE):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.03)
    return value


def unused_port():
    """Below the range of outgoing connections, so it stays free while its server restarts."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def is_alive(process: psutil.Process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Process:
    """A program that can be stopped, killed and started again. Its output goes to one file."""

    def __init__(self, arguments, log_file, **options):
        self._arguments = [str(argument) for argument in arguments]
        self._log_file = log_file
        self._options = options
        self._popen = None

    def start(self):
        with self._log_file.open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self._popen = subprocess.Popen(self._arguments, **streams, **self._options)
        return self

    @property
    def pid(self):
        return self._popen.pid

    @property
    def running(self):
        return self._popen is not None and self._popen.poll() is None

    @property
    def log(self):
        return self._log_file.read_text(errors="replace")

    def children(self):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.pid).children(recursive=True) if self.running else []
        return []

    def send(self, number):
        self._popen.send_signal(number)

    def wait(self):
        return self._popen.wait(DEADLINE)

    def stop(self, number=signal.SIGTERM):
        """Signal this process alone, and return its exit status."""
        self.send(number)
        return self.wait()

    def kill(self):
        return self.stop(signal.SIGKILL)

    def close(self):
        """Leave nothing of it behind."""
        if self.running:
            children = self.children()
            self.kill()
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()

    def wait_until(self, condition, what):
        def met():
            assert self.running, f"{what}: the process ended, saying\n{self.log}"
            return condition()

        wait_for(met, what)
        return self
