"""One actor's copies of a word2vec or fastText model. An actor can train on any shard of text.

A job has a *seat* for each actor that it requests, and each seat has its own copy of the weights.
An actor fills one seat, or several while other actors are missing.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from trainer.cluster.changes import (
    Packed,
    apply_steps,
    combined,
    main_axis,
    packed_words,
    propose,
    rate_factor,
    reconcile,
)
from trainer.cluster.schedule import Round, Schedule
from wordkiln.jit.arrays import Arrays, Ids
from wordkiln.training.epochs import CHUNKS_PER_ROUND, Task, threaded
from wordkiln.training.kernels.rows import new_rows
from wordkiln.words.train.window_learner import WindowLearner

# The fraction of a round that is trained while the last round's steps are in transit. The rest lets
# a row recover from a late correction; without it, replicas would drift apart on frequent rows.
OVERLAP = 0.5


class LearnerConfig(NamedTuple):
    """A learner without its text and its weights."""

    recipe: dict[str, Any]
    length: int
    input_rows: int
    schedule: Schedule

    @classmethod
    def of(cls, learner: WindowLearner, actors: int) -> "LearnerConfig":
        inputs, params = learner.recipe["inputs"], learner.recipe["params"]
        rate = params.learning_rate * rate_factor(actors)
        recipe = learner.recipe | {
            "inputs": inputs._replace(rows=inputs.rows[:0]),
            "params": params.model_copy(update={"learning_rate": rate}),
        }
        return cls(recipe, learner.length, len(inputs.rows), Schedule.of(learner))


class Shard(NamedTuple):
    """One seat's tasks in a round, and their text."""

    tasks: Sequence[Task]
    ids: Ids
    places: dict[int, tuple[slice, tuple[int, int]]]
    """For each chunk, its slice of `ids`, and its bounds in that slice without the context."""

    @classmethod
    def of(cls, learner: WindowLearner, tasks: Sequence[Task]) -> "Shard":
        texts, places, at = [np.zeros(0, np.int32)], {}, 0
        for task in tasks:
            ids, bounds = learner.text.ids(task)
            texts.append(ids)
            places[task.chunk], at = (slice(at, at + len(ids)), bounds), at + len(ids)
        return cls(tasks, np.concatenate(texts), places)


class Tally(NamedTuple):
    """The summed loss, examples and time of some training."""

    loss: float = 0.0
    examples: int = 0
    seconds: float = 0.0
    """The time spent in the training kernel."""

    def plus(self, other: "Tally") -> "Tally":
        loss, examples = self.loss + other.loss, self.examples + other.examples
        return Tally(loss, examples, self.seconds + other.seconds)


class _Seat(WindowLearner):
    proposed: Packed
    _shard: Shard

    def train(self, shard: Shard, tasks: Sequence[Task], threads: int) -> Tally:
        self._shard, tally, size = shard, Tally(), CHUNKS_PER_ROUND * threads
        with threaded(self, threads) as run_round:
            for at in range(0, len(tasks), size):
                began = time.perf_counter()
                loss, examples = run_round(tasks[at : at + size])
                tally = tally.plus(Tally(loss, examples, time.perf_counter() - began))
        del self._shard
        return tally

    def learn(self, task: Task, thread: int) -> tuple[float, int]:
        span, bounds = self._shard.places[task.chunk]
        ids = self._shard.ids[span]
        # Read-only like a local job's text, so that the kernel is not compiled a second time.
        ids.flags.writeable = False
        return self.learn_from((ids, bounds), task, thread)


class Replica:
    """The weights that all actors agree on, and each seat's own, which run ahead of them."""

    def __init__(self, config: LearnerConfig, threads: int) -> None:
        self._config, self._threads = config, threads
        self._seats: list[_Seat] = []
        self._samples = config.schedule.samples()

    def load(self, weights: Arrays, seats: int) -> None:
        self._seats = self._seats[:seats]
        self._seats += [self._new_seat() for _ in range(seats - len(self._seats))]
        dim = self._config.recipe["params"].dim
        self._agreed = {name: new_rows(len(rows), dim) for name, rows in weights.items()}
        for name, rows in weights.items():
            self._agreed[name][:, : rows.shape[1]] = rows
        self._sent: tuple[Round, dict[str, Ids]] | None = None
        self._warm_up()
        self._reset_seats()

    def train(
        self, round_: Round, shards: Sequence[Shard], last_steps: Callable[[], Packed]
    ) -> list[tuple[Tally, Packed]]:
        """Return each seat's tally and changes. `last_steps` waits for the last round's steps.

        The steps are applied at a fixed point in the shard, so the result does not depend on when
        they arrive. A lap starts from the agreed weights, so it can be run again from them alone.
        """
        overlap = OVERLAP if round_.number else 0
        splits = [int(overlap * len(shard.tasks)) for shard in shards]
        work = list(zip(self._seats, shards, splits, strict=True))
        early = [
            seat.train(shard, shard.tasks[:split], self._threads) for seat, shard, split in work
        ]
        if self._sent:
            self._take(*self._sent, last_steps())
        late = [
            seat.train(shard, shard.tasks[split:], self._threads) for seat, shard, split in work
        ]
        rows = self._config.schedule.rows(round_)
        self._sent = round_, rows
        tallies = map(Tally.plus, early, late)
        return list(zip(tallies, (self._propose(seat, rows) for seat in self._seats), strict=True))

    def axes(self) -> Arrays:
        """Return each matrix's steepest axis, which is the other matrix's principal direction."""
        main = {name: main_axis(self._agreed[name][at]) for name, at in self._samples.items()}
        return {"inputs": main["outputs"], "outputs": main["inputs"]}

    def _warm_up(self) -> None:
        """Load every kernel now, so that no other actor waits for that in mid-round."""
        shard = Shard([Task(0, 0.0, 0)], np.full(1, -1, np.int32), {0: (slice(1), (0, 1))})
        self._seats[0].train(shard, shard.tasks, self._threads)
        rows = {name: np.zeros(0, np.int32) for name in self._agreed}
        changes = [self._propose(seat, rows) for seat in self._seats]
        steps = combined(changes, [(0, axis) for axis in self.axes().values()])
        self._take(Round(0, 1, last=False), rows, steps)

    def _propose(self, seat: _Seat, rows: dict[str, Ids]) -> Packed:
        words = packed_words(self._agreed["inputs"].shape[1])
        seat.proposed = np.empty((sum(map(len, rows.values())), words), np.float32)
        for name, changes in _by_matrix(rows, seat.proposed):
            propose(rows[name], changes, seat.state[name], self._agreed[name])
        return seat.proposed

    def _take(self, round_: Round, rows: dict[str, Ids], steps: Packed) -> None:
        take_steps(self._agreed, rows, steps)
        if round_.last:
            self._reset_seats()
            return
        for seat in self._seats:
            changes = dict(_by_matrix(rows, seat.proposed))
            for name, part in _by_matrix(rows, steps):
                reconcile(rows[name], part, changes[name], seat.state[name])

    def _reset_seats(self) -> None:
        for seat in self._seats:
            for name, rows in self._agreed.items():
                seat.state[name][...] = rows

    def _new_seat(self) -> _Seat:
        # Copies, because a kernel is compiled anew for arrays that are read-only.
        recipe = deepcopy(self._config.recipe)
        rows = new_rows(self._config.input_rows, recipe["params"].dim)
        recipe["inputs"] = recipe["inputs"]._replace(rows=rows)
        no_text = np.broadcast_to(np.int32(-1), self._config.length)
        return _Seat(ids=no_text, threads=self._threads, **recipe)


def take_steps(agreed: Arrays, rows: dict[str, Ids], steps: Packed) -> None:
    for name, part in _by_matrix(rows, steps):
        apply_steps(rows[name], part, agreed[name])


def _by_matrix(rows: dict[str, Ids], packed: Packed) -> Iterator[tuple[str, Packed]]:
    at = 0
    for name, indices in rows.items():
        yield name, packed[at : at + len(indices)]
        at += len(indices)
