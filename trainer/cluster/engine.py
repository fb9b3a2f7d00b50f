"""What a job sees of the cluster: a mapper for its stages, and a way to run its epochs."""

import math
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trainer.cluster.actor_pool import ActorPool
from trainer.cluster.connection import node_cores
from trainer.cluster.replica import Share
from trainer.cluster.tasks import RayTasks
from trainer.cluster.waiting import Waiter
from wordkiln.errors import InvalidInput
from wordkiln.training.context import JobContext, Monitor, Progress
from wordkiln.training.learners.epochs import Plan, Task, run_rounds
from wordkiln.training.learners.window import WindowLearner

# Twice as many cost twice the traffic, and score no better.
ROUNDS_PER_EPOCH = 16
# A young model changes fast, so no round is longer than this share of the training before it.
EARLY_GROWTH = 0.05
# This bounds the text in a share, and the work that a lost actor wastes.
MOST_PIECES_IN_SHARE = 1024


class _Round(NamedTuple):
    seconds: float
    training_seconds: float
    bytes: int


class Cluster:
    def __init__(self, actors: int | None, monitor: Monitor) -> None:
        self.monitor = Waiter(monitor)
        self.mapper = RayTasks(self.monitor)
        self._actors = actors

    def run_epochs(self, learner: WindowLearner, plan: Plan, context: JobContext) -> dict[str, Any]:
        """Like `epochs.run_epochs`. The learner only holds the weights; the actors train."""
        actors, threads = self._lay_out(learner.recipe["params"].threads)
        rounds: list[_Round] = []

        def run_round(tasks: Sequence[Task]) -> tuple[float, int]:
            began = time.perf_counter()
            # Dealt in turn, so that every share has the round's whole range of learning rates.
            shares = [Share.of(learner, tasks[at::actors]) for at in range(min(actors, len(tasks)))]
            results, nbytes = pool.run_round(shares)
            training = max(result.seconds for result in results)
            rounds.append(_Round(time.perf_counter() - began, training, nbytes))
            return sum(each.loss for each in results), sum(each.examples for each in results)

        self.monitor.report(Progress("training", 0))
        with closing(ActorPool(learner, actors, threads, self.monitor)) as pool:
            size = partial(round_size, learner.pieces, actors)
            metrics = run_rounds(learner, plan, context, run_round, size)
        if pool.lost:
            self.monitor.warn(
                f"{pool.lost} actor(s) were lost, and {pool.repeated_rounds} round(s) ran again."
            )
        figures = {
            "actors": actors,
            "threads": threads,
            "rounds": len(rounds),
            "lost_actors": pool.lost,
            "repeated_rounds": pool.repeated_rounds,
        }
        return metrics | {"cluster": figures | _typical(rounds)}

    def _lay_out(self, threads: int | None) -> tuple[int, int]:
        """By default each node has one actor, with as many threads as the smallest has CPUs."""
        cores = node_cores()
        actors = self._actors or len(cores)
        threads = threads or max(1, min(cores) // math.ceil(actors / len(cores)))
        room = sum(count // threads for count in cores)
        if not room:
            raise InvalidInput(
                f"params.threads is {threads}, but the largest node of the Ray cluster has "
                f"{max(cores)} CPUs. Lower it.",
                param="params.threads",
            )
        if room < actors:
            self.monitor.warn(
                f"The cluster has room for {room} of the {actors} actors, so they take turns. "
                "Lower actors or params.threads, or add nodes."
            )
        return actors, threads


def round_size(pieces: int, actors: int, done: int) -> int:
    """The tasks in the round that follows `done` tasks, if an epoch has `pieces`."""
    usual = math.ceil(pieces / (ROUNDS_PER_EPOCH * actors))
    early = int(done * EARLY_GROWTH / actors)
    return actors * max(1, min(usual, early, MOST_PIECES_IN_SHARE))


def _typical(rounds: list[_Round]) -> dict[str, float]:
    """Medians, which leave out the first round's wait for actors and compiling."""
    medians = np.median(rounds, axis=0).tolist() if rounds else []
    return {f"round_{name}": value for name, value in zip(_Round._fields, medians, strict=False)}
