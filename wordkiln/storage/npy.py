"""Reading `.npy` arrays from any thread, with no descriptor kept open."""

import ctypes
import io
import mmap
import os
import weakref
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from wordkiln.jit.arrays import Array, Bytes
from wordkiln.runtime.forks import fork_safe_lock

MIN_MAPPED_BYTES = 2**17
"""Smaller files are read, since Linux allows a process only 65,530 mappings by default."""

_MAX_HEADER_BYTES = 2**12
_CACHE_LINE = 64
_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}
# NumPy parses a header with `ast`, which is not thread-safe before Python 3.11.8 (gh-106905).
_PARSING = fork_safe_lock()

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64]
_libc.mmap.restype = ctypes.c_void_p
_libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
_MAP_FAILED = ctypes.c_void_p(-1).value


def load_npy(stream: BinaryIO) -> Array:
    return parse_npy(np.frombuffer(stream.read(), np.uint8))


def parse_npy(content: Bytes) -> Array:
    """Return an array that views a `.npy` file's bytes. Raise ValueError if they are invalid."""
    header = io.BytesIO(content[:_MAX_HEADER_BYTES].data)
    try:
        with _PARSING:
            shape, fortran_order, dtype = _HEADER_READERS[npy.read_magic(header)](header)
    except MemoryError:
        raise
    except Exception as error:  # NumPy lets the errors of Python's own parser through.
        raise ValueError(f"an array's header cannot be read ({error})") from error
    if dtype.hasobject:
        raise ValueError("an array holds pickles")
    items = np.frombuffer(content[header.tell() :], dtype)
    array = items.reshape(shape, order="F" if fortran_order else "C")
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


def map_file(path: Path) -> Bytes:
    """Return a file's bytes, read-only and cache-line aligned. They outlive the file's deletion."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size >= MIN_MAPPED_BYTES:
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
