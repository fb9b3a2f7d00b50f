"""One actor's copy of a word2vec or fastText model. It holds no text, so any can do any share."""

import time
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from trainer.cluster.changes import Changes, Tracked, combine, rate_factor
from trainer.cluster.connection import require_release
from wordkiln.arrays import Arrays, Ids
from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.learners.epochs import Task, threaded
from wordkiln.training.learners.window import WindowLearner

Part = dict[str, Changes]
"""Changes to some rows of each matrix in a learner's state."""


class OutOfSync(Exception):
    """A replica missed a round's steps, because a node that held them was lost."""


class LearnerConfig(NamedTuple):
    """A learner without its text and its weights."""

    recipe: dict[str, Any]
    length: int
    input_rows: int

    @classmethod
    def of(cls, learner: WindowLearner, actors: int) -> "LearnerConfig":
        inputs, params = learner.recipe["inputs"], learner.recipe["params"]
        rate = params.learning_rate * rate_factor(actors)
        recipe = learner.recipe | {
            "inputs": inputs._replace(rows=inputs.rows[:0]),
            "params": params.model_copy(update={"learning_rate": rate}),
        }
        return cls(recipe, learner.length, len(inputs.rows))


class Share(NamedTuple):
    """One actor's tasks in a round, and their text."""

    tasks: Sequence[Task]
    pieces: dict[int, tuple[Ids, tuple[int, int]]]

    @classmethod
    def of(cls, learner: WindowLearner, tasks: Sequence[Task]) -> "Share":
        found = {task.piece: learner.text.ids(task) for task in tasks}
        # As plain arrays, not maps of a file, they travel without a further copy.
        return cls(tasks, {key: (np.asarray(ids), ends) for key, (ids, ends) in found.items()})

    @property
    def nbytes(self) -> int:
        return sum(ids.nbytes for ids, _ in self.pieces.values())


class ShareResult(NamedTuple):
    """How a share went."""

    loss: float
    examples: int
    seconds: float
    """Spent in the training kernel."""
    nbytes: int
    """Of the changes that it proposed."""


class _TextlessLearner(WindowLearner):
    share: Share

    def learn(self, task: Task, thread: int) -> tuple[float, int]:
        return self.learn_from(self.share.pieces[task.piece], task, thread)


class Replica:
    """Ray runs its methods in the order of the calls, each once its arguments have arrived."""

    def start(self, release: str, config: LearnerConfig, threads: int) -> None:
        require_release(release)
        # Copies, because a kernel is compiled anew for arrays that are read-only.
        recipe = deepcopy(config.recipe)
        dim = recipe["params"].dim
        recipe["inputs"] = recipe["inputs"]._replace(rows=new_rows(config.input_rows, dim))
        no_text = np.broadcast_to(np.int32(-1), config.length)
        self._learner = _TextlessLearner(ids=no_text, threads=threads, **recipe)
        self._matrices = {name: Tracked(rows, dim) for name, rows in self._learner.state.items()}
        self._threads = threads
        self._round: int | None = None

    def ping(self) -> None:
        pass

    def load(self, round_: int, weights: Arrays) -> None:
        for name, rows in weights.items():
            self._matrices[name].load(rows)
        self._round = round_

    def train(self, round_: int, share: Share, parts: int) -> tuple[ShareResult | Part, ...]:
        """Returns the result and then the parts. The weights are left as they were."""
        self._require(round_)
        self._learner.share, began = share, time.perf_counter()
        with threaded(self._learner, self._threads) as run_round:
            loss, examples = run_round(share.tasks)
        seconds = time.perf_counter() - began
        del self._learner.share
        taken = {name: matrix.take_changes(parts) for name, matrix in self._matrices.items()}
        split = [{name: changes[at] for name, changes in taken.items()} for at in range(parts)]
        return ShareResult(loss, examples, seconds, size_of(split)), *split

    def combine(self, *proposals: Part) -> Part:
        """The steps for one part of the rows, from what each share proposed for it."""
        return {name: combine([each[name] for each in proposals]) for name in self._matrices}

    def advance(self, round_: int, *steps: Part) -> None:
        self._require(round_)
        for part in steps:
            for name, changes in part.items():
                self._matrices[name].move(changes)
        self._round = round_ + 1

    def _require(self, round_: int) -> None:
        if self._round != round_:
            raise OutOfSync


def size_of(parts: Sequence[Part]) -> int:
    return sum(changes.nbytes for part in parts for changes in part.values())
