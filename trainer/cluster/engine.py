"""A job's view of the cluster: a mapper for its stages, and a way to run its epochs."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from trainer.cluster.actor_pool import ActorPool, Outcome
from trainer.cluster.connection import node_cores
from trainer.cluster.schedule import lap_size
from trainer.cluster.tasks import RayTasks
from trainer.cluster.waiting import Waiter
from wordkiln.core.context import JobContext, Monitor, Progress, Snapshot
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Arrays
from wordkiln.training.epochs import Plan, Task, run_rounds
from wordkiln.words.train.window_learner import WindowLearner


class Cluster:
    def __init__(self, actors: int | None, monitor: Monitor) -> None:
        self.monitor = Waiter(monitor)
        self.mapper = RayTasks(self.monitor)
        self._actors = actors

    def run_epochs(self, learner: WindowLearner, plan: Plan, context: JobContext) -> dict[str, Any]:
        """Run the epochs as `epochs.run_epochs` does. The actors train the learner's weights."""
        actors, threads = self._lay_out(learner.recipe["params"].threads)
        rounds: list[Outcome] = []

        def run_lap(tasks: Sequence[Task]) -> tuple[float, int]:
            def report(done: int) -> None:
                self.monitor.advance(tasks[0].done + done / (learner.chunks * plan.epochs))

            lap = pool.run_lap(tasks, report)
            rounds.extend(lap)
            return sum(each.tally.loss for each in lap), sum(each.tally.examples for each in lap)

        self.monitor.report(Progress("training", 0))
        with closing(ActorPool(learner, actors, threads, self.monitor)) as pool:
            context = replace(context, monitor=_CaughtUp(context.monitor, pool))
            size = partial(lap_size, learner.chunks, actors)
            metrics = run_rounds(learner, plan, context, run_lap, size)
            pool.catch_up()
        if pool.lost:
            self.monitor.warn(
                f"{pool.lost} actor(s) were lost, and {pool.repeated_laps} lap(s) ran again."
            )
        figures = {
            "actors": actors,
            "threads": threads,
            "rounds": len(rounds),
            "lost_actors": pool.lost,
            "repeated_rounds": pool.repeated_laps,
        }
        return metrics | {"cluster": figures | _means(rounds, pool.seconds)}

    def _lay_out(self, threads: int | None) -> tuple[int, int]:
        """Return the actors and threads: by default one actor a node, with the smallest's CPUs."""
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


def _means(rounds: list[Outcome], seconds: float) -> dict[str, float]:
    """Return the means over the rounds, which differ in the rows that they exchange."""
    totals = {
        "round_seconds": seconds,
        "round_training_seconds": sum(each.slowest_seconds for each in rounds),
        "round_bytes": sum(each.text_bytes + each.row_bytes for each in rounds),
        "round_text_bytes": sum(each.text_bytes for each in rounds),
    }
    return {name: total / len(rounds) for name, total in totals.items() if rounds}


class _CaughtUp(Monitor):
    """A wrapper that brings the learner's weights up to date before they are saved."""

    def __init__(self, monitor: Monitor, pool: ActorPool) -> None:
        self.warnings, self._monitor, self._pool = monitor.warnings, monitor, pool

    def report(self, progress: Progress, snapshot: Snapshot | None = None) -> None:
        def caught_up() -> Arrays:
            self._pool.catch_up()
            return snapshot() if snapshot else {}

        self._monitor.report(progress, caught_up if snapshot else None)

    def warn(self, message: str) -> None:
        self._monitor.warn(message)
