"""The numbers of a file that is being read: checked, and gathered in one growing matrix."""

from collections.abc import Sequence

import numpy as np

from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.jit.arrays import Floats
from wordkiln.runtime.resources import available_memory
from wordkiln.vectors.spec import MAX_DIM

BLOCK_BYTES = 2**20
# The squares of MAX_DIM such numbers still add up to a float32.
MAX_MAGNITUDE = 1e15
_SPARE_BYTES = 64 * BLOCK_BYTES


class GrowingMatrix:
    """A matrix whose rows are appended to a bytearray, which grows without a second copy."""

    def __init__(self, dim: int) -> None:
        self._dim = dim
        self._data = bytearray()

    def append(self, rows: Floats) -> None:
        """Add rows, or refuse while there is still the memory to say why."""
        held = len(self._data)
        due = (held + rows.nbytes) // _SPARE_BYTES > held // _SPARE_BYTES
        if due and available_memory() < 2 * _SPARE_BYTES:
            raise TooLarge(
                f"memory ran out after {held >> 20:,} MB of vectors. Keep fewer with params.limit "
                "or params.words, or give the trainer more memory.",
                param="params.limit",
            )
        self._data += rows.tobytes()

    def finish(self) -> Floats:
        return np.frombuffer(self._data, np.float32).reshape(-1, self._dim)


def rows_per_block(dim: int) -> int:
    return BLOCK_BYTES // (4 * dim)


def check_dim(found: int, expected: int | None) -> None:
    if not 1 <= found <= MAX_DIM:
        raise InvalidInput(
            f"it gives its vectors {found} numbers each, and from 1 to {MAX_DIM} are allowed. "
            "Check its header."
        )
    if expected not in (None, found):
        raise InvalidInput(
            f"its vectors have {found} numbers each, but params.dim is {expected}. Correct "
            "params.dim, or choose another file.",
            param="params.dim",
        )


def check_numbers(rows: Floats, unit: str, places: Sequence[int]) -> None:
    """Refuse NaN, infinity and numbers too large to compute with. Row i is `unit` `places[i]`."""
    with np.errstate(invalid="ignore"):
        usable = np.abs(rows) <= MAX_MAGNITUDE
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        raise InvalidInput(
            f"{unit} {places[row]} has {rows[row, column]!s} as number {column + 1} of "
            f"{rows.shape[1]}. Numbers must be finite and within ±{MAX_MAGNITUDE:g}; correct or "
            "remove that row."
        )
