"""A replica as a threaded Ray actor, which receives and combines rows while it trains."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import ray

from trainer.cluster.changes import Packed, combined
from trainer.cluster.connection import require_release
from trainer.cluster.replica import LearnerConfig, Replica, Shard, Tally
from trainer.cluster.schedule import Round
from wordkiln.jit.arrays import Arrays

# Enough for the queued rounds, their `combine` calls, and a `load` call that ends the wait.
CALLS_AT_ONCE = 8


class OutOfSync(Exception):
    """An actor missed a round, because a process or a node that took part in it was lost."""


class Report(NamedTuple):
    tallies: list[Tally]
    """One tally for each of the actor's seats."""
    axes: Arrays
    """Each matrix's steepest axis. All actors would agree, so only one computes the axes."""


class ReplicaActor:
    """A replica's actor. Ray may start calls out of order, so each round waits for its turn."""

    def __init__(self) -> None:
        self._turns = threading.Condition()
        self._turn: int | None = None
        self._fetcher = ThreadPoolExecutor(1)

    def start(self, release: str, config: LearnerConfig, threads: int) -> None:
        require_release(release)
        self._replica = Replica(config, threads)

    def ping(self) -> None:
        pass

    def load(self, turn: int, weights: Arrays, seats: int) -> None:
        """Start afresh at `turn`. Rounds that were waiting for an earlier one fail."""
        with self._turns:
            self._replica.load(weights, seats)
            self._turn = turn
            self._turns.notify_all()

    def train(
        self,
        turn: int,
        round_: Round,
        shares: Sequence[Shard],
        last_steps: list[ray.ObjectRef],
        parts: int,
        wants_axes: bool,
    ) -> tuple[Report | Packed, ...]:
        """Train one round. Return a report, and then each seat's changes in `parts` parts."""
        with self._turns:
            self._turns.wait_for(lambda: self._turn is None or self._turn >= turn)
            if self._turn != turn:
                raise OutOfSync
            self._turn = None
            self._turns.notify_all()
            arriving = self._fetcher.submit(lambda: np.concatenate(ray.get(last_steps)))
            results = self._replica.train(round_, shares, arriving.result)
            axes = self._replica.axes() if wants_axes else {}
            self._turn = turn + 1
        split = (part for _, changes in results for part in np.array_split(changes, parts))
        return Report([tally for tally, _ in results], axes), *split

    def combine(self, counts: dict[str, int], report: Report, *proposals: Packed) -> Packed:
        """Return the steps for one part of the rows, from each seat's proposed changes.

        `counts` says how many of the rows belong to each matrix.
        """
        return combined(proposals, [(count, report.axes[name]) for name, count in counts.items()])
