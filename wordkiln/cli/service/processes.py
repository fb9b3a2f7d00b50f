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
from wordkiln.service.maintenance.site import prepare_site
from wordkiln.service.processes import STOP_SIGNALS, command, exit_on_stop_signals, launch
from wordkiln.service.settings import Settings

TRAINER_COMMAND = command("trainer")

_POLL_SECONDS = 0.05
_STOP_SECONDS = 60
_MAX_RESTARTS_PER_MINUTE = 20
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def api_command(host: str, port: int, workers: int) -> list[str]:
    return command("app", "--host", host, "--port", port, "--workers", workers)


def free_port(host: str, port: int) -> int:
    """Return the port if it is free, or any free port if it is 0."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown address"
        raise Unavailable(
            f"Cannot listen on {host}:{port} ({cause}). Choose another --port or --host."
        ) from error


def migrate_and_exec(arguments: list[str], settings: Settings) -> NoReturn:
    """Replace this process with the program, so that a supervisor's signals reach it directly."""
    exit_on_stop_signals()
    prepare_site(settings)
    os.execv(arguments[0], arguments)


class Service:
    """A supervisor of the API and one trainer.

    A stop signal sets a flag, which the methods poll. An exception raised by the handler could be
    swallowed by a finaliser, or leave a lock inside `subprocess` held.
    """

    def __init__(self, settings: Settings, host: str, port: int, workers: int) -> None:
        self._address = (_LOOPBACK.get(host, host), port)
        self._environment = settings.environment()
        self._commands = {"API": api_command(host, port, workers), "trainer": TRAINER_COMMAND}
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._stopping = False
        self._forced = False
        self._interrupt_caller = False

    @property
    def url(self) -> str:
        host, port = self._address
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def start(self) -> None:
        """Return once the API answers. From then on, a stop signal raises KeyboardInterrupt."""
        for number in STOP_SIGNALS:
            signal.signal(number, self._on_signal)
        for name in self._commands:
            self._start(name)
        while not (self._stopping or self._is_healthy()):
            if (dead := self._dead()) and not self._stopping:
                raise Unavailable(f"The {dead[0]} could not start; its log, above, says why.")
            time.sleep(_POLL_SECONDS)
        self._interrupt_caller = True
        if self._stopping:
            raise KeyboardInterrupt

    def wait(self) -> None:
        """Return at Ctrl-C or SIGTERM. Until then, start again whichever process dies."""
        self._interrupt_caller = False
        restarts: list[float] = []
        while not self._stopping:
            for name in self._dead():
                now = time.monotonic()
                restarts = [*(when for when in restarts if when > now - 60), now]
                if len(restarts) > _MAX_RESTARTS_PER_MINUTE:
                    raise Unavailable(f"The {name} keeps stopping; its log, above, says why.")
                note(f"The {name} stopped, and is being started again.")
                self._start(name)
            time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        """Let requests drain and the job checkpoint. A second Ctrl-C does not wait for that."""
        self._interrupt_caller = False
        for process in self._processes.values():
            process.terminate()
        deadline = time.monotonic() + _STOP_SECONDS
        while len(self._dead()) < len(self._processes):
            if self._forced or time.monotonic() > deadline:
                break
            time.sleep(_POLL_SECONDS)
        for name, process in self._processes.items():
            if process.poll() is None:
                note(f"The {name} has not stopped, and is being killed.")
                process.kill()
                process.wait()

    def _on_signal(self, number: int, frame: object) -> None:
        repeated, self._stopping = self._stopping, True
        self._forced |= repeated and number == signal.SIGINT
        if self._interrupt_caller:
            self._interrupt_caller = False
            raise KeyboardInterrupt

    def _start(self, name: str) -> None:
        arguments = self._commands[name]
        self._processes[name] = launch(arguments, self._environment, stdin=subprocess.DEVNULL)

    def _dead(self) -> list[str]:
        return [name for name, process in self._processes.items() if process.poll() is not None]

    def _is_healthy(self) -> bool:
        connection = http.client.HTTPConnection(*self._address, timeout=1)
        with closing(connection), suppress(OSError, http.client.HTTPException):
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        return False


@contextmanager
def running(settings: Settings, host: str, port: int, workers: int = 1) -> Iterator[Service]:
    """Migrate, start the service and wait until it answers; stop it on exit. Main thread only."""
    handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    try:
        exit_on_stop_signals()
        port = free_port(host, port)
        prepare_site(settings)
        settings.ensure_admin_key()
        with closing(Service(settings, host, port, workers)) as service:
            service.start()
            yield service
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
