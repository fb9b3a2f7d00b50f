"""Windows' locks. It cannot lock a folder, so a file in the temporary folder stands for a path."""

import ctypes
import hashlib
import os
import sys
import tempfile
from pathlib import Path

assert sys.platform == "win32"

import msvcrt  # noqa: E402

_FAIL_IMMEDIATELY, _EXCLUSIVE, _LOCK_VIOLATION = 1, 2, 33
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)


def open_lock(path: Path) -> int:
    name = hashlib.sha256(os.fsencode(os.path.normcase(path.resolve(strict=True)))).hexdigest()
    (folder := Path(tempfile.gettempdir(), "wordkiln-locks")).mkdir(exist_ok=True)
    return os.open(folder / name[:32], os.O_RDWR | os.O_CREAT)


def lock_descriptor(descriptor: int, shared: bool, wait: bool) -> None:
    flags = _EXCLUSIVE * (not shared) | _FAIL_IMMEDIATELY * (not wait)
    if not _kernel.LockFileEx(_handle(descriptor), flags, 0, 1, 0, _from_start()):
        code = ctypes.get_last_error()
        raise BlockingIOError() if code == _LOCK_VIOLATION else ctypes.WinError(code)


def unlock_descriptor(descriptor: int) -> None:
    _kernel.UnlockFileEx(_handle(descriptor), 0, 1, 0, _from_start())


def _handle(descriptor: int) -> ctypes.c_void_p:
    return ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))


def _from_start() -> ctypes.Array[ctypes.c_uint64]:
    """Return an OVERLAPPED structure of zeros."""
    return (ctypes.c_uint64 * 4)()
