"""Files as read-only arrays that outlive the file's deletion, with no descriptor kept open."""

import ctypes
import mmap
import os
import sys
import weakref
from pathlib import Path

import numpy as np

from wordkiln.jit.arrays import Bytes

KEEPS_MAPS = sys.platform != "win32"
"""Whether a mapping may outlive its use. Windows cannot delete or replace a file that is mapped."""
MIN_MAPPED_BYTES = 2**17
"""Smaller files are read, since Linux allows a process only 65,530 mappings by default."""

_CACHE_LINE = 64
_MAP_FAILED = ctypes.c_void_p(-1).value

if KEEPS_MAPS:
    _libc = ctypes.CDLL(None, use_errno=True)
    _libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64]
    _libc.mmap.restype = ctypes.c_void_p
    _libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


def map_file(path: Path) -> Bytes:
    """Return a file's bytes, read-only and cache-line aligned."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if KEEPS_MAPS and size >= MIN_MAPPED_BYTES:
            return np.asarray(_Mapping(file.fileno(), size))
        buffer = np.empty(size + _CACHE_LINE, np.uint8)
        content = buffer[-buffer.ctypes.data % _CACHE_LINE :][:size]
        content = content[: file.readinto(content.data)]
    content.flags.writeable = False
    return content


class _Mapping:
    """A read-only mapping. Python's own `mmap` holds a descriptor for each, before 3.13."""

    def __init__(self, descriptor: int, size: int) -> None:
        address = _libc.mmap(None, size, mmap.PROT_READ, mmap.MAP_SHARED, descriptor, 0)
        if address == _MAP_FAILED:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        # At exit, a daemon thread may still be reading it.
        weakref.finalize(self, _libc.munmap, address, size).atexit = False
        self.__array_interface__ = {
            "version": 3,
            "data": (address, True),
            "shape": (size,),
            "typestr": "|u1",
        }
