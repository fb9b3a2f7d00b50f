"""Reading `.npy` arrays from any thread."""

import io
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from wordkiln.jit.arrays import Array, Bytes
from wordkiln.runtime.forks import fork_safe_lock

_MAX_HEADER_BYTES = 2**12
_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}
# NumPy parses a header with `ast`, which is not thread-safe before Python 3.11.8 (gh-106905).
_PARSING = fork_safe_lock()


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
