"""A text as examples of (previous words, next word), split into training and held-out ones."""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.words.language_model import BOUNDARY

_MAX_HELD_OUT = 0.05
_LONGEST_RUN = 64


class Examples(NamedTuple):
    windows: Ids
    targets: Ids


class Split:
    """A split that holds out evenly spaced runs, which suits one long document as well as many.

    Training never predicts a held-out word.
    """

    def __init__(self, ids: Ids, held_out: int) -> None:
        self.ids = ids
        budget = min(held_out, int(_MAX_HELD_OUT * len(ids)))
        self._run = min(_LONGEST_RUN, max(1, budget // _LONGEST_RUN))
        self._runs = budget // self._run
        self._period = len(ids) // max(1, self._runs)

    def training(self, positions: Array, window: int) -> Examples:
        """The examples at some positions, less the held-out ones."""
        run, place = np.divmod(positions, self._period)
        is_kept = (run >= self._runs) | (place < self._period - self._run)
        return self._examples(positions[is_kept], window)

    def held_out(self, window: int) -> Examples:
        ends = self._period * np.arange(1, self._runs + 1)
        return self._examples((ends[:, None] + np.arange(-self._run, 0)).ravel(), window)

    def training_counts(self, counts: Counts) -> Counts:
        """The whole text's counts, less the held-out words."""
        return counts - np.bincount(self.held_out(1).targets, minlength=len(counts))

    def _examples(self, positions: Array, window: int) -> Examples:
        positions = positions[self.ids[positions] >= 0]
        # Before the first word, an index wraps round to the end of the last document.
        nearest_first = self.ids.take(positions[:, None] - np.arange(1, window + 1), mode="wrap")
        nearest_first[np.logical_or.accumulate(nearest_first < 0, axis=1)] = BOUNDARY
        return Examples(np.ascontiguousarray(nearest_first[:, ::-1]), self.ids[positions])
