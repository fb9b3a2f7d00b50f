"""The text of a word2vec or fastText job, as subsampled chunks with a falling learning rate."""

import math
from functools import cached_property

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.training.epochs import Task
from wordkiln.vectors.spec import WindowParams
from wordkiln.words.train.kernels.sampling import Sampling
from wordkiln.words.train.kernels.shuffling import shuffle_documents

_LONGEST_CHUNK = 2**14
# Small corpora still get this many chunks, so their order and learning rate vary smoothly.
_MIN_CHUNKS = 256
_MULTIPLIES_PER_CHUNK = 2**27
_FINAL_RATE_SHARE = 1e-4
# Runs of about this many words go round-robin to this many neighbouring chunks.
_RUN, _WAYS = 256, 16


def keep_probabilities(counts: Counts, params: WindowParams) -> Array:
    """Return sqrt(t/f), plus t/f for `reference`, where t is `sample` and f a word's frequency."""
    if not params.sample:
        return np.ones(len(counts))
    ratio = params.sample * counts.sum() / np.maximum(counts, 1)
    keep: Array = np.sqrt(ratio) + (ratio if params.sample_rule == "reference" else 0)
    return np.minimum(keep, 1)


class TextChunks:
    def __init__(self, ids: Ids, counts: Counts, params: WindowParams, targets: int) -> None:
        """`targets` is the number of output rows in a prediction, which sets a chunk's cost."""
        self._ids, self._params = ids, params
        affordable = _MULTIPLIES_PER_CHUNK // (params.dim * params.reach * targets)
        self._length = max(16, min(_LONGEST_CHUNK, len(ids) // _MIN_CHUNKS, affordable))
        keep = keep_probabilities(counts, params)
        self.count = math.ceil(len(ids) / self._length)
        self.max_ids = self._length + 2 * params.reach
        self._runs = None if params.window == "document" else _interleaved_runs(ids, self._length)
        if self._runs is not None:
            self.count, self.max_ids = len(self._runs), int(np.diff(self._runs).sum(axis=1).max())
        self.kept_counts: Array = counts * keep
        # Only frequent words are subsampled, so this much of the table stays in the cache.
        thinned = np.flatnonzero(keep < 1).max(initial=0) + 1
        self.sampling = Sampling(
            keep=(keep[: thinned + 1] * (2**32 - 1)).astype(np.uint32),
            window=params.reach,
            max_context=params.num_skips or 2 * params.reach,
        )

    def ids(self, task: Task) -> tuple[Ids, tuple[int, int]]:
        """Return a chunk with a window of context on each side, and its own bounds in that."""
        if self._runs is not None:
            runs = self._runs[task.chunk].tolist()
            ids = np.concatenate([self._ids[start:end] for start, end in runs])
            return _read_only(ids), (0, len(ids))
        start = task.chunk * self._length
        margin = min(start, self._params.reach)
        ids = self._ids[start - margin : start + self._length + self._params.reach]
        if self._params.window == "document":
            ids = self._shuffled(start - margin, len(ids), task.seed)
        return ids, (margin, margin + self._length)

    def rate(self, done: float) -> float:
        return self._params.learning_rate * max(1 - done, _FINAL_RATE_SHARE)

    @cached_property
    def _document_bounds(self) -> Counts:
        """Return bounds such that document d lies between `bounds[d]` and `bounds[d + 1]`."""
        return np.concatenate([[-1], np.flatnonzero(self._ids < 0), [len(self._ids)]])

    def _shuffled(self, start: int, length: int, seed: int) -> Ids:
        """Return a range of the text with the words of each document shuffled.

        A document that runs past either end is represented by a sample of all of its words.
        """
        ids, random = np.array(self._ids[start : start + length]), np.random.default_rng(seed)
        bounds = self._document_bounds
        for after in np.unique(bounds.searchsorted([start, start + length - 1])):
            first, end = bounds[after - 1] + 1, bounds[after]
            inside = ids[max(first - start, 0) : end - start]
            inside[:] = self._ids[first + random.choice(end - first, len(inside), replace=False)]
        shuffle_documents(ids, random.integers(2**63, size=1, dtype=np.uint64))
        return _read_only(ids)


def _interleaved_runs(ids: Ids, length: int) -> Counts | None:
    """Return the start and end of each run of whole documents, for each chunk of about `length`.

    A rare word comes in bursts, and learns more when those are spread over the epoch. Return None
    if the chunks are too short for that, or a document is longer than a chunk.
    """
    if length < _RUN * _WAYS:
        return None
    blocks = ids[: len(ids) // _RUN * _RUN].reshape(-1, _RUN)
    firsts = np.concatenate([part.argmin(axis=1) for part in np.array_split(blocks, _MIN_CHUNKS)])
    firsts += np.arange(len(blocks)) * _RUN
    splits = np.concatenate([[0], firsts[ids[firsts] < 0] + 1, [len(ids)]])
    if np.diff(splits).max() > length:
        return None
    groups = math.ceil(len(ids) / length / _WAYS)
    each = math.ceil((len(splits) - 1) / groups / _WAYS)
    splits = np.pad(splits, (0, groups * each * _WAYS + 1 - len(splits)), mode="edge")
    runs = np.stack([splits[:-1], splits[1:]], axis=1).reshape(groups, each, _WAYS, 2)
    chunks: Counts = runs.swapaxes(1, 2).reshape(-1, each, 2)
    return chunks[np.diff(chunks).any(axis=(1, 2))]


def _read_only(ids: Ids) -> Ids:
    """Make ids read-only like the mapped text, so that the kernels are not compiled twice."""
    ids.flags.writeable = False
    return ids
