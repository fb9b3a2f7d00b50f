"""The text of a word2vec or fastText job, as subsampled pieces with a falling learning rate."""

import math

import numpy as np

from wordkiln.arrays import Array, Counts, Ids
from wordkiln.specs.dense import WindowParams
from wordkiln.training.kernels.sampling import Sampling
from wordkiln.training.learners.epochs import Task

_LONGEST_PIECE = 2**14
# Small corpora still get this many pieces, so their order and learning rate vary smoothly.
_FEWEST_PIECES = 256
_MULTIPLIES_PER_PIECE = 2**27
_FINAL_RATE_SHARE = 1e-4


def keep_probabilities(counts: Counts, params: WindowParams) -> Array:
    """With t = `sample` and f a word's share of the text: sqrt(t/f), plus t/f for `reference`."""
    if not params.sample:
        return np.ones(len(counts))
    ratio = params.sample * counts.sum() / np.maximum(counts, 1)
    keep: Array = np.sqrt(ratio) + (ratio if params.sample_rule == "reference" else 0)
    return np.minimum(keep, 1)


class TextPieces:
    def __init__(self, ids: Ids, counts: Counts, params: WindowParams, targets: int) -> None:
        """`targets` is the number of output rows in a prediction, which sets a piece's cost."""
        self._ids, self._params = ids, params
        affordable = _MULTIPLIES_PER_PIECE // (params.dim * params.window * targets)
        self._length = max(16, min(_LONGEST_PIECE, len(ids) // _FEWEST_PIECES, affordable))
        keep = keep_probabilities(counts, params)
        self.count = math.ceil(len(ids) / self._length)
        self.max_ids = self._length + 2 * params.window
        self.kept_counts: Array = counts * keep
        self.sampling = Sampling(
            keep=(keep * (2**32 - 1)).astype(np.uint32),
            window=params.window,
            max_context=params.num_skips or 2 * params.window,
        )

    def ids(self, task: Task) -> tuple[Ids, tuple[int, int]]:
        """A piece with a window of context on each side, and the piece's own bounds in it."""
        start = task.piece * self._length
        margin = min(start, self._params.window)
        ids = self._ids[start - margin : start + self._length + self._params.window]
        return ids, (margin, margin + self._length)

    def rate(self, done: float) -> float:
        return self._params.learning_rate * max(1 - done, _FINAL_RATE_SHARE)
