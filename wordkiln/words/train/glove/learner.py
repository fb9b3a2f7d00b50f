"""Training GloVe, a chunk of records at a time."""

import math

from wordkiln.jit.arrays import Array
from wordkiln.training.epochs import Learner, Task
from wordkiln.training.kernels.widths import spanned
from wordkiln.words.spec.glove import GloveParams
from wordkiln.words.train.fine_tuning import FineTuning
from wordkiln.words.train.kernels.glove import Model, glove_kernel

_NUMBERS_PER_CHUNK = 2**22
_MIN_CHUNKS = 256


class GloveLearner(Learner):
    # An untrained model loses (ln X)² / 2, which no corpus brings near this.
    worst_loss = 1000.0

    def __init__(
        self, records: Array, words: int, model: Model, params: GloveParams, tuning: FineTuning
    ) -> None:
        self._records, self._model, self._tuning = records, model, tuning
        self._rate, span = params.learning_rate, spanned(params.dim)
        self._length = max(16, min(_NUMBERS_PER_CHUNK // span, len(records) // _MIN_CHUNKS))
        self._train = glove_kernel(span)
        self.chunks, self.words = math.ceil(len(records) / self._length), words
        self.state = {"rows": model.rows, "biases": model.biases}

    def learn(self, task: Task, thread: int) -> tuple[float, int]:
        records = self._records[task.chunk * self._length :][: self._length]
        model = self._model._replace(rate_scale=self._tuning.rate_scale_at(task.done))
        return self._train(records, model, self._rate)
