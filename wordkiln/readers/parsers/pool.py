"""Parsing files in child processes, so that a crash or an endless file costs only that file."""

import pickle
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import Popen

from xxhash import xxh3_128_hexdigest

from wordkiln.errors import Unavailable
from wordkiln.readers.parsers.results import Parsed, Unreadable
from wordkiln.readers.parsers.worker import MAX_MEMORY_BYTES, READY, Task
from wordkiln.runtime.children import start_python

_PROGRAM = "from wordkiln.readers.parsers.worker import serve; serve()"


class ParserPool:
    """Threads that each drive one process, which starts when a file first needs it.

    Results are kept in the folder `cache`, since a job may read its files several times.
    """

    def __init__(self, processes: int, cache: Path) -> None:
        self._threads, self._cache = ThreadPoolExecutor(processes), cache
        self._processes: dict[int, Popen[bytes]] = {}
        self._closed = False

    def submit(self, task: Task) -> Future[Parsed]:
        """Start to parse a file. The result raises `Unreadable` if that fails."""
        return self._threads.submit(self._parse, task)

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in [*self._processes.values()]:
            process.kill()
        self._threads.shutdown()
        for process in self._processes.values():
            _stop(process)

    def _parse(self, task: Task) -> Parsed:
        request = pickle.dumps(task)
        path = self._cache / xxh3_128_hexdigest(request)
        if path.exists():
            result = path.read_bytes()
        else:
            result = self._exchange(request, task.seconds)
            if not self._closed:
                self._cache.mkdir(exist_ok=True)
                (partial := path.with_suffix(f".{threading.get_ident()}")).write_bytes(result)
                partial.replace(path)
        outcome: Parsed | Exception = pickle.loads(result)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _exchange(self, request: bytes, seconds: float) -> bytes:
        thread = threading.get_ident()
        if thread not in self._processes:
            self._processes[thread] = _start()
        process, started = self._processes[thread], time.monotonic()
        assert process.stdin
        assert process.stdout
        with suppress(OSError):
            if not self._closed:
                process.stdin.write(request)
                process.stdin.flush()
                size = int.from_bytes(process.stdout.read(8))
                if size and len(result := process.stdout.read(size)) == size:
                    return result
        _stop(self._processes.pop(thread))
        if time.monotonic() - started >= seconds:
            return pickle.dumps(Unreadable(f"it was not read within {seconds:g} seconds; split it"))
        cause = f"it crashed its parser, or needs more than {MAX_MEMORY_BYTES >> 30} GiB of memory"
        return pickle.dumps(Unreadable(f"{cause}; save it again"))


def _start() -> Popen[bytes]:
    process = start_python(_PROGRAM)
    assert process.stdout
    if process.stdout.read(len(READY)) != READY:
        _stop(process)
        raise Unavailable(f"{sys.executable} could not be started to parse the job's files.")
    return process


def _stop(process: Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()
