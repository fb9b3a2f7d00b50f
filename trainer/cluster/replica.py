"""One actor's copy of a word2vec or fastText model. It holds no text, so any can do any share."""

import time
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from trainer.cluster.changes import Rows, Tracked
from trainer.epochs import Task, threaded
from trainer.kernels.rows import new_rows
from trainer.learners.window import WindowLearner
from wordkiln.arrays import Ids

Piece = tuple[Ids, tuple[int, int]]
Update = dict[str, Rows]
"""Rows of each matrix in a learner's state."""


class Blueprint(NamedTuple):
    """A learner without its text and its weights."""

    recipe: dict[str, Any]
    length: int
    input_rows: int

    @classmethod
    def of(cls, learner: WindowLearner) -> "Blueprint":
        inputs = learner.recipe["inputs"]
        recipe = learner.recipe | {"inputs": inputs._replace(rows=inputs.rows[:0])}
        return cls(recipe, learner.text.length, len(inputs.rows))


class Share(NamedTuple):
    """One actor's part of a round."""

    tasks: Sequence[Task]
    pieces: dict[int, Piece]

    @classmethod
    def of(cls, learner: WindowLearner, tasks: Sequence[Task]) -> "Share":
        found = {task.piece: learner.text.ids(task) for task in tasks}
        # As plain arrays, not maps of a file, they travel without a further copy.
        return cls(tasks, {key: (np.asarray(ids), ends) for key, (ids, ends) in found.items()})

    @property
    def nbytes(self) -> int:
        return sum(ids.nbytes for ids, _ in self.pieces.values())


class Lesson(NamedTuple):
    """What a share taught."""

    changes: Update
    loss: float
    examples: int
    seconds: float
    """Spent in the training kernel."""


class _TextlessLearner(WindowLearner):
    share: Share

    def learn(self, task: Task, thread: int) -> tuple[float, int]:
        return self.learn_from(self.share.pieces[task.piece], task, thread)


class Replica:
    def start(self, blueprint: Blueprint, threads: int) -> None:
        """The weights are zeros until the first `agree`."""
        # Copies, because a kernel is compiled anew for arrays that are read-only.
        recipe = deepcopy(blueprint.recipe)
        dim = recipe["params"].dim
        recipe["inputs"] = recipe["inputs"]._replace(rows=new_rows(blueprint.input_rows, dim))
        no_text = np.broadcast_to(np.int32(-1), blueprint.length)
        self._learner = _TextlessLearner(ids=no_text, threads=threads, **recipe)
        self._matrices = {name: Tracked(rows, dim) for name, rows in self._learner.state.items()}
        self._threads = threads

    def agree(self, update: Update) -> None:
        for name, rows in update.items():
            self._matrices[name].agree(rows)

    def train(self, share: Share) -> Lesson:
        """Leaves the weights as they were, so that it can take another share of the same round."""
        self._learner.share, began = share, time.perf_counter()
        with threaded(self._learner, self._threads) as run_round:
            loss, examples = run_round(share.tasks)
        seconds = time.perf_counter() - began
        del self._learner.share
        changes = {name: matrix.take_changes() for name, matrix in self._matrices.items()}
        return Lesson(changes, loss, examples, seconds)


def size_of(update: Update) -> int:
    return sum(rows.nbytes for rows in update.values())
