"""Reading `.npy` arrays from any thread."""

import threading
from pathlib import Path
from typing import BinaryIO

import numpy as np

from wordkiln.arrays import Array

# NumPy parses a header with `ast`, which is not thread-safe before Python 3.11.8 (gh-106905).
_PARSING = threading.Lock()


def load_npy(source: Path | BinaryIO) -> Array:
    """A path is mapped read-only, and a stream is read."""
    with _PARSING:
        return np.asarray(np.load(source, "r" if isinstance(source, Path) else None))
