"""Starting the API and the trainer as fresh processes, and keeping them running."""

import http.client
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import NoReturn

from wordkiln.cli.output import note
from wordkiln.errors import Unavailable
from wordkiln.maintenance.site import open_site
from wordkiln.processes import command, launch
from wordkiln.settings import Settings

TRAINER_COMMAND = command("trainer")

_STOP_SECONDS = 60
_MAX_RESTARTS_A_MINUTE = 20
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def api_command(host: str, port: int, workers: int) -> list[str]:
    return command("app", "--host", host, "--port", port, "--workers", workers)


def free_port(host: str, port: int) -> int:
    """The port, if it can be listened on; for 0, any that can."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown address"
        raise Unavailable(
            f"Cannot listen on {host}:{port} ({cause}). Choose another --port or --host."
        ) from error


def become(arguments: list[str], settings: Settings) -> NoReturn:
    """Migrate, then turn into the program, so that a supervisor's signals reach it directly."""
    with open_site(settings):
        pass
    os.execv(arguments[0], arguments)


class Service:
    """The API and one trainer."""

    def __init__(self, settings: Settings, host: str, port: int, workers: int) -> None:
        self._address = (_LOOPBACK.get(host, host), port)
        self._environment = settings.environment()
        self._commands = {"API": api_command(host, port, workers), "trainer": TRAINER_COMMAND}
        self._processes = {name: self._start(name) for name in self._commands}

    @property
    def url(self) -> str:
        host, port = self._address
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def wait_until_ready(self) -> None:
        while not self._answers():
            for name in self._dead():
                raise Unavailable(f"The {name} could not start; its log, above, says why.")
            time.sleep(0.05)

    def wait(self) -> None:
        """Return at Ctrl-C or SIGTERM. Until then, start again whichever process dies."""
        restarts: list[float] = []
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(0.25)
                for name in self._dead():
                    now = time.monotonic()
                    restarts = [*(when for when in restarts if when > now - 60), now]
                    if len(restarts) > _MAX_RESTARTS_A_MINUTE:
                        raise Unavailable(f"The {name} keeps stopping; its log, above, says why.")
                    note(f"The {name} stopped, and is being started again.")
                    self._processes[name] = self._start(name)

    def close(self) -> None:
        """Let requests drain and the job checkpoint. A second Ctrl-C does not wait for that."""
        for process in self._processes.values():
            process.terminate()
        with suppress(KeyboardInterrupt, subprocess.TimeoutExpired):
            for process in self._processes.values():
                process.wait(_STOP_SECONDS)
        for process in self._processes.values():
            process.kill()
            process.wait()

    def _start(self, name: str) -> subprocess.Popen[bytes]:
        return launch(self._commands[name], self._environment, stdin=subprocess.DEVNULL)

    def _dead(self) -> list[str]:
        return [name for name, process in self._processes.items() if process.poll() is not None]

    def _answers(self) -> bool:
        connection = http.client.HTTPConnection(*self._address, timeout=5)
        with closing(connection), suppress(OSError, http.client.HTTPException):
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        return False


@contextmanager
def running(settings: Settings, host: str, port: int, workers: int = 1) -> Iterator[Service]:
    """Migrate, start the service and wait until it answers; stop it on exit. Main thread only."""
    port = free_port(host, port)
    with open_site(settings):
        settings.ensure_admin_key()
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with closing(Service(settings, host, port, workers)) as service:
            service.wait_until_ready()
            yield service
    finally:
        signal.signal(signal.SIGTERM, handler)
