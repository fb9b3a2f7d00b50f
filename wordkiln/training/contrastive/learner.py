"""Contrastive training, a batch of pairs at a time."""

import math
from functools import lru_cache

import numpy as np

from wordkiln.jit.arrays import Counts, Floats
from wordkiln.training.contrastive.examples import Examples
from wordkiln.training.contrastive.kernels.contrastive import new_space, train_batch
from wordkiln.training.epochs import Learner, Plan, Task
from wordkiln.training.kernels.layers import Layer
from wordkiln.vectors.spec import ContrastiveParams


class ContrastiveLearner(Learner):
    """A learner whose tasks are batches. Each epoch makes new ones, of nearly equal size."""

    def __init__(
        self,
        examples: Examples,
        words: int,
        weights: Floats,
        table: Layer,
        params: ContrastiveParams,
        temperature: float,
        plan: Plan,
    ) -> None:
        self._examples, self._weights, self._table = examples, weights, table
        self._rate, self._temperature, self._plan = params.learning_rate, temperature, plan
        self.chunks, self.words = math.ceil(len(examples) / params.batch), words
        batch = math.ceil(len(examples) / self.chunks)
        self._spaces = [new_space(batch, params.dim, len(weights)) for _ in range(plan.threads)]
        self._order = lru_cache(1)(self._shuffle)
        self.state = {"rows": table.rows, "squares": table.squares}
        # Cosines are bounded, so only a NaN can pass this.
        self.worst_loss = 1 + math.log(batch) + 2 / temperature

    def learn(self, task: Task, thread: int) -> tuple[float, int]:
        epoch = round(task.done * self._plan.epochs * self.chunks) // self.chunks
        chosen = self._order(epoch)[task.chunk :: self.chunks]
        loss = train_batch(
            self._examples.pairs(chosen, task.seed),
            self._weights,
            self._table,
            self._spaces[thread],
            self._temperature,
            self._rate * (1 - task.done),
        )
        return loss, len(chosen)

    def _shuffle(self, epoch: int) -> Counts:
        return np.random.default_rng([self._plan.seed, epoch, 1]).permutation(len(self._examples))
