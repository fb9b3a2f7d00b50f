"""Unit vectors for texts that a model has no vector for.

Vector stores refuse zeros, or score them as NaN. A hashed vector is nearly orthogonal to any other,
so it finds the same text again and favours no other. Applications store these vectors, so the
recipe must never change.
"""

import hashlib
import unicodedata
from collections.abc import Callable

import numpy as np

from wordkiln.jit.arrays import Floats
from wordkiln.text.streams import Text
from wordkiln.vectors.geometry import unit_rows


def fill_zero_rows(vectors: Floats, text_of: Callable[[int], Text]) -> None:
    """Replace each row of zeros with the hashed vector of that row's text."""
    rows = np.flatnonzero(~vectors.any(axis=1)).tolist()
    if rows:
        digests = b"".join(_digest(text_of(row), 2 * vectors.shape[1]) for row in rows)
        # The half centres the numbers, and keeps each from being zero.
        numbers = np.frombuffer(digests, "<i2").reshape(len(rows), -1) + np.float32(0.5)
        vectors[rows] = unit_rows(numbers)


def _digest(text: Text, size: int) -> bytes:
    """Return a text's SHAKE digest. A short one is a prefix of a long one, so truncation agrees."""
    whole = text if isinstance(text, str) else " ".join(text)
    canonical = " ".join(unicodedata.normalize("NFC", whole).split())
    return hashlib.shake_256(canonical.encode("utf-8", "surrogatepass")).digest(size)
