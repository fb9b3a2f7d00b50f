"""The text of a word2vec or fastText job, as subsampled pieces with a falling learning rate."""

import math
from functools import cached_property

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.training.epochs import Task
from wordkiln.vectors.spec import WindowParams
from wordkiln.words.train.kernels.sampling import Sampling
from wordkiln.words.train.kernels.shuffling import shuffle_documents

_LONGEST_PIECE = 2**14
# Small corpora still get this many pieces, so their order and learning rate vary smoothly.
_FEWEST_PIECES = 256
_MULTIPLIES_PER_PIECE = 2**27
_FINAL_RATE_SHARE = 1e-4
# Runs of about this many words are dealt out among this many neighbouring pieces.
_RUN, _HANDS = 256, 16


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
        affordable = _MULTIPLIES_PER_PIECE // (params.dim * params.reach * targets)
        self._length = max(16, min(_LONGEST_PIECE, len(ids) // _FEWEST_PIECES, affordable))
        keep = keep_probabilities(counts, params)
        self.count = math.ceil(len(ids) / self._length)
        self.max_ids = self._length + 2 * params.reach
        self._runs = None if params.window == "document" else _dealt_runs(ids, self._length)
        if self._runs is not None:
            self.count, self.max_ids = len(self._runs), int(np.diff(self._runs).sum(axis=1).max())
        self.kept_counts: Array = counts * keep
        # Only frequent words are thinned, so this much of the table stays in the cache.
        thinned = np.flatnonzero(keep < 1).max(initial=0) + 1
        self.sampling = Sampling(
            keep=(keep[: thinned + 1] * (2**32 - 1)).astype(np.uint32),
            window=params.reach,
            max_context=params.num_skips or 2 * params.reach,
        )

    def ids(self, task: Task) -> tuple[Ids, tuple[int, int]]:
        """A piece with a window of context on each side, and the piece's own bounds in it."""
        if self._runs is not None:
            runs = self._runs[task.piece].tolist()
            ids = np.concatenate([self._ids[start:end] for start, end in runs])
            return _read_only(ids), (0, len(ids))
        start = task.piece * self._length
        margin = min(start, self._params.reach)
        ids = self._ids[start - margin : start + self._length + self._params.reach]
        if self._params.window == "document":
            ids = self._shuffled(start - margin, len(ids), task.seed)
        return ids, (margin, margin + self._length)

    def rate(self, done: float) -> float:
        return self._params.learning_rate * max(1 - done, _FINAL_RATE_SHARE)

    @cached_property
    def _document_bounds(self) -> Counts:
        """Document d lies between the positions `bounds[d]` and `bounds[d + 1]`."""
        return np.concatenate([[-1], np.flatnonzero(self._ids < 0), [len(self._ids)]])

    def _shuffled(self, start: int, length: int, seed: int) -> Ids:
        """A stretch of the text in which a word's neighbours are any others of its document.

        A document that runs past either end is stood in for by a sample of all of its words.
        """
        ids, random = np.array(self._ids[start : start + length]), np.random.default_rng(seed)
        bounds = self._document_bounds
        for after in np.unique(bounds.searchsorted([start, start + length - 1])):
            first, end = bounds[after - 1] + 1, bounds[after]
            inside = ids[max(first - start, 0) : end - start]
            inside[:] = self._ids[first + random.choice(end - first, len(inside), replace=False)]
        shuffle_documents(ids, random.integers(2**63, size=1, dtype=np.uint64))
        return _read_only(ids)


def _dealt_runs(ids: Ids, length: int) -> Counts | None:
    """The start and end of each run of whole documents, for each piece of about `length` words.

    A rare word comes in bursts, and learns more when those are spread over the epoch. None if the
    pieces are too short for that, or a document is longer than a piece.
    """
    if length < _RUN * _HANDS:
        return None
    blocks = ids[: len(ids) // _RUN * _RUN].reshape(-1, _RUN)
    firsts = np.concatenate(
        [part.argmin(axis=1) for part in np.array_split(blocks, _FEWEST_PIECES)]
    )
    firsts += np.arange(len(blocks)) * _RUN
    cuts = np.concatenate([[0], firsts[ids[firsts] < 0] + 1, [len(ids)]])
    if np.diff(cuts).max() > length:
        return None
    deals = math.ceil(len(ids) / length / _HANDS)
    each = math.ceil((len(cuts) - 1) / deals / _HANDS)
    cuts = np.pad(cuts, (0, deals * each * _HANDS + 1 - len(cuts)), mode="edge")
    runs = np.stack([cuts[:-1], cuts[1:]], axis=1).reshape(deals, each, _HANDS, 2)
    dealt: Counts = runs.swapaxes(1, 2).reshape(-1, each, 2)
    return dealt[np.diff(dealt).any(axis=(1, 2))]


def _read_only(ids: Ids) -> Ids:
    """As the mapped text is, so that the kernels are not compiled a second time."""
    ids.flags.writeable = False
    return ids
