"""How a run is split into laps and rounds, and which rows are exchanged after each round.

Actors exchange changes after each *round*. A *lap* is a series of rounds that ends with all
replicas equal.

A rare row changes little, and replicas seldom make the same correction to it. So frequent rows are
exchanged after every round, rarer ones after every second, fourth or eighth, and all of them at the
end of a lap. Every process works out the same rows, so no row ids are sent.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Arrays, Ids
from wordkiln.training.epochs import Task
from wordkiln.words.train.window_learner import WindowLearner

ROUNDS_PER_LAP = 16
# A model changes fast early on, so no round is longer than this fraction of the training before it.
EARLY_GROWTH = 0.1
# This bounds the text in a shard, and the work that a lost actor wastes.
MAX_CHUNKS_PER_SHARD = 1024
# A row is exchanged before its words are expected to have been trained this many times.
MAX_USES = 32
_SAMPLE_ROWS = 512


class Round(NamedTuple):
    number: int
    """The round's index in the lap."""
    tasks: int
    last: bool


class Schedule(NamedTuple):
    uses: Arrays
    """For each row of each matrix, how often its words are trained in one task."""

    @classmethod
    def of(cls, learner: WindowLearner) -> "Schedule":
        inputs, tree = learner.recipe["inputs"], learner.recipe["tree"]
        words = learner.text.kept_counts / learner.chunks
        uses = {
            "inputs": _spread(words, inputs.starts, inputs.members, len(inputs.rows)),
            "outputs": _spread(words, tree.starts, tree.turns // 2, len(learner.state["outputs"])),
        }
        return cls({name: each.astype(np.float32) for name, each in uses.items()})

    def rows(self, round_: Round) -> dict[str, Ids]:
        """The rows of each matrix that are exchanged after a round."""
        count = round_.number + 1
        # If they were left out, the rows that are due now would next be sent after twice as long.
        wait = 2 * (count & -count)
        least = 0 if round_.last else MAX_USES / (wait * round_.tasks)
        return {
            name: np.flatnonzero(uses >= least).astype(np.int32) for name, uses in self.uses.items()
        }

    def samples(self) -> dict[str, Array]:
        """Return a sample of each matrix's rows, in proportion to how often each is used."""
        marks = (np.arange(_SAMPLE_ROWS) + 0.5) / _SAMPLE_ROWS
        sums = {name: np.cumsum(uses, dtype=np.float64) for name, uses in self.uses.items()}
        return {name: each.searchsorted(marks * each[-1]) for name, each in sums.items()}


def lap_size(chunks: int, actors: int, done: int) -> int:
    """The tasks in the lap that follows `done` tasks, if an epoch has `chunks`."""
    usual = math.ceil(chunks / (ROUNDS_PER_LAP * actors))
    early = int(done * EARLY_GROWTH / actors)
    return ROUNDS_PER_LAP * actors * max(1, min(usual, early, MAX_CHUNKS_PER_SHARD))


def rounds_of(tasks: Sequence[Task], actors: int) -> list[tuple[Round, Sequence[Task]]]:
    """A lap's rounds, each with its tasks."""
    size = actors * math.ceil(len(tasks) / (ROUNDS_PER_LAP * actors))
    return [
        (Round(at // size, size, at + size >= len(tasks)), tasks[at : at + size])
        for at in range(0, len(tasks), size)
    ]


def _spread(words: Array, starts: Array, members: Array, rows: int) -> Array:
    """Sum word counts by row. Word w uses `members[starts[w]:starts[w + 1]]`, or else row w."""
    if not len(members):
        return words
    return np.bincount(members, np.repeat(words, np.diff(starts)), rows)
