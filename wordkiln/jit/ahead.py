"""Compiling the listed kernels in other processes, before they are needed.

Numba compiles one kernel at a time in a process. So the first listed kernel that the cache lacks
starts helpers, which fill the cache until it is complete or their parent ends. They begin with the
last kernels of the expected job, while the parent works forward from its first.
"""

import atexit
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from subprocess import Popen

from numba import config

from wordkiln.jit.signatures import Signature, listed
from wordkiln.runtime.children import start_python
from wordkiln.runtime.locks import locked
from wordkiln.runtime.resources import available_cores, available_memory

_MOST_HELPERS, _BYTES_EACH, _NICE = 8, 1 << 30, 5


class _Helpers:
    expected = "word2vec"
    are_wanted = not (config.BOUNDSCHECK or config.CPU_NAME)


def expect(algorithm: str) -> None:
    _Helpers.expected = algorithm


def start_helpers(missing: Signature, folder: Path) -> None:
    # A program that embeds Python may name itself as the executable.
    if not (_Helpers.are_wanted and Path(sys.executable or "").name.lower().startswith("python")):
        return
    if any(each.kernel == missing.kernel for each in listed()):
        _Helpers.are_wanted = False
        for number in range(_affordable() - 1):
            arguments = _Helpers.expected, str(folder / f"helper-{number}.lock")
            with suppress(OSError):
                process = start_python(f"import {__name__} as own; own.help_with{arguments!a}")
                threading.Thread(target=process.wait, daemon=True).start()
                atexit.register(_stop, process, os.getpid())


def compile_listed(**variables: str) -> Iterator[int]:
    """Compile every listed kernel on all cores. Yield the number done after each one."""
    program = f"import {__name__} as own; own.compile_all()"
    processes = [start_python(program, None, **variables) for _ in range(_affordable())]
    try:
        assert processes[0].stdout
        yield from (count for count, _ in enumerate(processes[0].stdout, 1))
        if any(process.wait() for process in processes):
            raise ChildProcessError("A kernel could not be compiled")
    finally:
        for process in processes:
            _stop(process, os.getpid())


def help_with(algorithm: str, seat: str) -> None:
    """Run as a helper, unless another process's helper has the seat."""
    _become_a_child()
    if sys.platform != "win32":
        os.nice(_NICE)
    Path(seat).touch()
    with suppress(BlockingIOError), locked(Path(seat), wait=False):
        for job in dict.fromkeys([algorithm, *(each.jobs[0] for each in listed())]):
            for each in reversed(listed()):
                if job in each.jobs:
                    _compile_unless_claimed(each)


def compile_all() -> None:
    _become_a_child()
    for each in listed():
        _compile_unless_claimed(each)
        print(flush=True)


def _become_a_child() -> None:
    _Helpers.are_wanted = False

    def end_with_input() -> None:
        os.read(0, 1)
        os._exit(1)

    if sys.platform != "win32":  # There, a pending read of the input stops libraries from loading.
        threading.Thread(target=end_with_input, daemon=True).start()


def _compile_unless_claimed(signature: Signature) -> None:
    dispatcher, arguments = signature.resolve()
    with suppress(BlockingIOError):
        dispatcher._cache.fill(dispatcher, arguments)


def _affordable() -> int:
    return max(1, min(available_cores(), _MOST_HELPERS, available_memory() // _BYTES_EACH))


def _stop(process: Popen[bytes], parent: int) -> None:
    if os.getpid() == parent:
        with suppress(OSError), process:
            process.kill()
