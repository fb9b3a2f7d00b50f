"""Skip-gram and CBOW under the full softmax."""

import math

import numpy as np

from wordkiln.errors import TooLarge
from wordkiln.jit.arrays import Counts, Ids
from wordkiln.training.epochs import Learner, Task
from wordkiln.training.kernels.rows import new_rows, row_bytes
from wordkiln.training.memory import require_memory
from wordkiln.vectors.spec import WindowParams
from wordkiln.words.train.kernels.bags import Inputs
from wordkiln.words.train.kernels.huffman import Tree
from wordkiln.words.train.kernels.window_softmax import new_space, train_chunk
from wordkiln.words.train.text_chunks import TextChunks
from wordkiln.words.train.window_learner import architecture_of

MAX_SOFTMAX_WORDS = 20_000
_LARGEST_BATCH = 64
# The steps of a batch add up, and overshoot if one word is the target of many more than this.
_REPEATS_PER_BATCH = 8


def require_small_vocabulary(size: int, other_losses: str) -> None:
    if size > MAX_SOFTMAX_WORDS:
        raise TooLarge(
            f"The full softmax takes at most {MAX_SOFTMAX_WORDS:,} words, and the vocabulary has "
            f"{size:,}. Set loss to {other_losses}, set max_vocab, or raise min_count.",
            param="params.loss",
        )


class SoftmaxLearner(Learner):
    """A full-softmax learner. It takes `WindowLearner`'s arguments, and ignores the tree."""

    def __init__(
        self,
        ids: Ids,
        counts: Counts,
        inputs: Inputs,
        tree: Tree,
        params: WindowParams,
        threads: int,
        warm_up: float = 0.0,
    ) -> None:
        require_small_vocabulary(len(counts), "negative or hierarchical")
        self._inputs, self._warm_up = inputs, warm_up
        self._text = TextChunks(ids, counts, params, math.ceil(len(counts) / (2 * params.reach)))
        self._architecture = architecture_of(params)
        batch = _batch_size(self._text, params)
        working = len(counts) * row_bytes(batch) + 3 * batch * row_bytes(params.dim)
        require_memory(threads * working, "Lower threads or max_vocab")
        self._outputs = new_rows(len(counts), params.dim)
        self._spaces = [
            new_space(batch, params.reach, params.dim, len(counts), self._text.max_ids)
            for _ in range(threads)
        ]
        self.chunks, self.words = self._text.count, int(counts.sum())
        self.state = {"inputs": inputs.rows, "outputs": self._outputs}
        # An untrained model loses the logarithm of the vocabulary's size.
        self.worst_loss = 5 * math.log(len(counts))

    def learn(self, task: Task, thread: int) -> tuple[float, int]:
        inputs = (
            self._inputs._replace(rate_scale=0.0) if task.done < self._warm_up else self._inputs
        )
        return train_chunk(
            *self._text.ids(task),
            self._architecture,
            self._text.sampling,
            inputs,
            self._outputs,
            self._spaces[thread],
            self._text.rate(task.done),
            np.array([task.seed], np.uint64),
        )


def _batch_size(text: TextChunks, params: WindowParams) -> int:
    contexts = min(params.reach + 1, text.sampling.max_context)
    repeats = contexts * text.kept_counts.max() / text.kept_counts.sum()
    return int(np.clip(_REPEATS_PER_BATCH / repeats, 1, _LARGEST_BATCH))
