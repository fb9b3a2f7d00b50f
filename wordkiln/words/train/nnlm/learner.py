"""The neural language model, on mini-batches that are scattered over the whole text."""

import math
from itertools import count

import numpy as np

from wordkiln.jit.arrays import Counts
from wordkiln.training.epochs import Learner, Task
from wordkiln.training.kernels.rows import row_bytes
from wordkiln.words.language_model import BOUNDARY
from wordkiln.words.spec.nnlm import NnlmParams
from wordkiln.words.train.kernels.candidates import new_candidates, new_proposal
from wordkiln.words.train.kernels.nnlm import Layers, new_mask, new_space, train_batches
from wordkiln.words.train.nnlm.examples import Split
from wordkiln.words.train.nnlm.weights import squares

_LARGEST_BATCH, _SMALLEST_BATCH = 128, 16
_MIN_BATCHES = 2000
_MIN_CHUNKS = 256
_MULTIPLIES_PER_CHUNK = 2**28
_GOLDEN_SHARE = (math.sqrt(5) - 1) / 2


def batch_size(params: NnlmParams, length: int) -> int:
    """Return the batch size. Small batches give a short text enough steps to learn in."""
    affordable = length // _MIN_BATCHES // _SMALLEST_BATCH * _SMALLEST_BATCH
    return params.batch_size or max(_SMALLEST_BATCH, min(_LARGEST_BATCH, affordable))


def thread_bytes(params: NnlmParams, size: int, batch: int) -> int:
    """About how much working space one thread needs."""
    words = size if params.loss == "softmax" else min(size, batch + params.negative)
    x_bytes = params.window * row_bytes(params.dim)
    return 2 * (batch + params.hidden) * x_bytes + words * row_bytes(batch + params.hidden)


class NnlmLearner(Learner):
    def __init__(
        self, split: Split, counts: Counts, layers: Layers, params: NnlmParams, threads: int
    ) -> None:
        self._split, self._layers, self._params = split, layers, params
        length, batch = len(split.ids), batch_size(params, len(split.ids))
        negative = params.negative if params.loss == "sampled" else 0
        self._proposal = new_proposal(counts, batch, negative)
        self._mask = new_mask(layers, params.dropout, params.seed)
        self._spaces = [
            new_space(layers, batch, new_candidates(len(counts), batch, negative))
            for _ in range(threads)
        ]
        multiplies = layers.hidden.rows.size + self._spaces[0].ys.size
        most = min(length // _MIN_CHUNKS, _MULTIPLIES_PER_CHUNK // multiplies)
        self._chunk_length = batch * max(1, most // batch)
        # Steps of this stride visit every position once, and any run of them is evenly spread.
        strides = count(round(_GOLDEN_SHARE * length))
        self._stride = next(stride for stride in strides if math.gcd(stride, length) == 1)
        self.chunks, self.words = math.ceil(length / self._chunk_length), int(counts.sum())
        self.state = {name: layer.rows for name, layer in layers._asdict().items()}
        self.state |= squares(layers)
        # Guessing at random loses the logarithm of the vocabulary's size.
        self.worst_loss = 10 + 2 * math.log(len(counts))

    def learn(self, task: Task, thread: int) -> tuple[float, int]:
        length, first = len(self._split.ids), task.chunk * self._chunk_length
        steps = np.arange(min(self._chunk_length, length - first))
        positions = (first * self._stride % length + steps * self._stride) % length
        windows, targets = self._split.training(positions, self._params.window)
        loss = train_batches(
            windows - BOUNDARY,
            targets,
            self._layers,
            self._proposal,
            self._mask,
            self._spaces[thread],
            self._params.learning_rate * (1 - task.done),
            np.array([task.seed], np.uint64),
        )
        return loss, len(targets)
