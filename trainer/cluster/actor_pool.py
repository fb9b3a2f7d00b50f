"""The actors of a job: running a lap on them, and replacing those that are lost.

In a round each actor trains on a shard of the text and proposes changes. Some actors each combine
one part of the rows into steps, which every actor applies during its next round. Changes and steps
pass straight from node to node. The job's process applies a lap's steps too, once it has them all,
so it always holds the weights from which a failed lap can be run again.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import ray
from ray.exceptions import RayError, RayTaskError

from trainer.cluster.actor import CALLS_AT_ONCE, OutOfSync, ReplicaActor, Report
from trainer.cluster.changes import Packed, packed_words
from trainer.cluster.connection import node_cores, release
from trainer.cluster.replica import LearnerConfig, Shard, Tally, take_steps
from trainer.cluster.schedule import Round, rounds_of
from trainer.cluster.waiting import Waiter
from wordkiln.errors import Unavailable
from wordkiln.jit.arrays import Ids
from wordkiln.training.epochs import Task
from wordkiln.words.train.window_learner import WindowLearner

_TRIES = 5
_TIMEOUT_SECONDS = 600
# A lap waits this long for the other actors that the cluster has room for.
_JOIN_SECONDS = 30
# Rounds are sent this far ahead of the steps that have come back, so that no actor waits for text.
_ROUNDS_AHEAD = 3
# Each message has a fixed cost, so changes are split among more combiners only above this size.
_PART_BYTES = 2**21


class Outcome(NamedTuple):
    """The statistics of one round."""

    tally: Tally
    """The tallies summed over the seats."""
    slowest_seconds: float
    """The longest that an actor spent in the kernel."""
    text_bytes: int
    row_bytes: int
    """The bytes of changes and steps, counted once for each process that was sent them."""


class _Started(NamedTuple):
    rows: dict[str, Ids]
    reports: list[ray.ObjectRef]
    steps: list[ray.ObjectRef]
    text_bytes: int
    tasks: int


@dataclass(eq=False)
class _Member:
    actor: Any
    starting: ray.ObjectRef | None


class ActorPool:
    """A job's actors. The learner's weights lag behind the finished laps until `catch_up`."""

    def __init__(self, learner: WindowLearner, size: int, threads: int, waiter: Waiter) -> None:
        config = LearnerConfig.of(learner, size)
        self._learner, self._schedule, self._config = learner, config.schedule, ray.put(config)
        self._threads, self._waiter = threads, waiter
        self._members = [self._start_actor() for _ in range(size)]
        self._team: list[_Member] = []
        self._turn = 0
        self._last_steps: list[ray.ObjectRef] = []
        self._pending_steps: deque[tuple[dict[str, Ids], Packed]] = deque()
        self.lost = self.repeated_laps = 0
        self.seconds = 0.0
        """The time spent on laps that succeeded, once their actors were ready."""

    def run_lap(self, tasks: Sequence[Task], report: Callable[[int], None]) -> list[Outcome]:
        """Run a lap, whose result depends on the tasks alone and not on which actors are alive.

        `report` is called with the number of tasks that are done.
        """
        for _ in range(_TRIES):
            team = self._ready_members()
            try:
                if team != self._team:
                    self._assign_seats(team)
                return self._attempt(tasks, report)
            except RayError as error:
                if not _is_lost_worker(error):
                    raise
            self.repeated_laps += 1
            self._team = []
            for member in team:
                member.starting = member.actor.ping.remote()
            self._waiter.wait_for([member.starting for member in team])
        raise Unavailable(
            f"Actors were lost in each of {_TRIES} tries at one lap, which usually means that "
            "the nodes' memory ran out. Lower actors, dim or max_vocab.",
            param="engine",
        )

    def catch_up(self) -> None:
        while self._pending_steps:
            take_steps(self._learner.state, *self._pending_steps.popleft())

    def close(self) -> None:
        for member in self._members:
            ray.kill(member.actor)

    def _assign_seats(self, team: list[_Member]) -> None:
        """Send the weights to the team. Seat s goes to member s % len(team)."""
        self.catch_up()
        dim, seats = self._learner.recipe["params"].dim, range(len(self._members))
        state = self._learner.state.items()
        weights = ray.put({name: np.ascontiguousarray(rows[:, :dim]) for name, rows in state})
        self._waiter.get(
            [
                member.actor.load.remote(self._turn, weights, len(seats[at :: len(team)]))
                for at, member in enumerate(team)
            ]
        )
        self._team, self._last_steps = team, []

    def _attempt(self, tasks: Sequence[Task], report: Callable[[int], None]) -> list[Outcome]:
        began, done = time.perf_counter(), 0
        waiting = deque(rounds_of(tasks, len(self._members)))
        running: deque[_Started] = deque()
        outcomes, lap_steps = [], []
        while waiting or running:
            while waiting and len(running) < _ROUNDS_AHEAD:
                running.append(self._start_round(*waiting.popleft()))
            if self._pending_steps:  # The last lap's steps are applied while the actors are busy.
                take_steps(self._learner.state, *self._pending_steps.popleft())
            started = running.popleft()
            results = self._waiter.get(started.reports + started.steps)
            steps = np.concatenate(results[len(self._team) :])
            outcomes.append(self._outcome(results[: len(self._team)], started, steps))
            lap_steps.append((started.rows, steps))
            report(done := done + started.tasks)
        self.catch_up()
        self._pending_steps += lap_steps
        self.seconds += time.perf_counter() - began
        return outcomes

    def _start_round(self, round_: Round, tasks: Sequence[Task]) -> _Started:
        actors, seats = [member.actor for member in self._team], len(self._members)
        turn, self._turn = self._turn, self._turn + 1
        rows = self._schedule.rows(round_)
        row_bytes = 4 * packed_words(self._learner.state["inputs"].shape[1])
        wanted = math.ceil(sum(map(len, rows.values())) * row_bytes / _PART_BYTES)
        parts = max(1, min(wanted, len(actors)))
        # Round-robin, so that every shard has the round's whole range of learning rates.
        shards = [Shard.of(self._learner, tasks[seat::seats]) for seat in range(seats)]
        reports: list[ray.ObjectRef] = []
        changes: dict[int, list[ray.ObjectRef]] = {}
        for at, actor in enumerate(actors):
            own = range(at, seats, len(actors))
            report, *split = actor.train.options(num_returns=1 + len(own) * parts).remote(
                turn, round_, [shards[seat] for seat in own], self._last_steps, parts, at == 0
            )
            reports.append(report)
            changes |= {seat: split[n * parts : (n + 1) * parts] for n, seat in enumerate(own)}
        # The combiners rotate from round to round, so every link carries the same load.
        self._last_steps = [
            actors[(turn + part) % len(actors)].combine.remote(
                counts, reports[0], *(changes[seat][part] for seat in range(seats))
            )
            for part, counts in enumerate(_split_counts(rows, parts))
        ]
        text_bytes = sum(shard.ids.nbytes for shard in shards)
        return _Started(rows, reports, self._last_steps, text_bytes, len(tasks))

    def _outcome(self, reports: list[Report], started: _Started, steps: Packed) -> Outcome:
        by_actor = [report.tallies for report in reports]
        seats, actors = len(self._members), len(by_actor)
        # Sum in seat order, so that the loss too is bit-identical on any team.
        tallies = (by_actor[seat % actors][seat // actors] for seat in range(seats))
        slowest = max(sum(each.seconds for each in own) for own in by_actor)
        row_bytes = steps.nbytes * (seats + actors + 1)
        return Outcome(reduce(Tally.plus, tallies), slowest, started.text_bytes, row_bytes)

    def _ready_members(self) -> list[_Member]:
        """Return the ready members. A new team waits a while for all that fit on the cluster."""
        began = time.monotonic()
        while (waited := time.monotonic() - began) < _TIMEOUT_SECONDS:
            for at, member in enumerate(self._members):
                if member.starting and ray.wait([member.starting], timeout=0)[0]:
                    self._members[at] = self._checked(member)
            team = [member for member in self._members if not member.starting]
            if team and (self._team or waited > _JOIN_SECONDS or len(team) >= self._capacity()):
                return team
            self._waiter.poll([member.starting for member in self._members if member.starting])
        raise Unavailable(
            f"No actor with {self._threads} CPUs could be started on the Ray cluster in "
            f"{_TIMEOUT_SECONDS} seconds. Add nodes, or lower params.threads.",
            param="engine",
        )

    def _capacity(self) -> int:
        return min(len(self._members), sum(count // self._threads for count in node_cores()))

    def _checked(self, member: _Member) -> _Member:
        """Return the member if it started, or else a replacement."""
        try:
            ray.get(member.starting)
        except RayError as error:
            if not _is_lost_worker(error):
                raise
            ray.kill(member.actor)
            self.lost += 1
            return self._start_actor()
        return _Member(member.actor, None)

    def _start_actor(self) -> _Member:
        actor = ray.remote(
            num_cpus=self._threads, max_concurrency=CALLS_AT_ONCE, scheduling_strategy="SPREAD"
        )(ReplicaActor).remote()
        return _Member(actor, actor.start.remote(release(), self._config, self._threads))


def _split_counts(rows: dict[str, Ids], parts: int) -> list[dict[str, int]]:
    """How many rows of each matrix are in each part, as actors split their changes."""
    owners = np.repeat(np.arange(len(rows), dtype=np.int8), [len(each) for each in rows.values()])
    return [
        {name: int(np.count_nonzero(part == at)) for at, name in enumerate(rows)}
        for part in np.array_split(owners, parts)
    ]


def _is_lost_worker(error: BaseException) -> bool:
    """Return whether a process or a node was lost, as opposed to a fault that would recur."""
    while isinstance(error, RayTaskError):
        error = error.cause
    return isinstance(error, RayError | OutOfSync) and "ModuleNotFoundError" not in str(error)
