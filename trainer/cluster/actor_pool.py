"""The actors of a job: running a round on them, and replacing those that are lost.

In a round each actor trains a share of the text, combines everybody's changes to one part of the
rows, and then takes the steps of all parts. These pass straight from node to node, so no link
carries more as the cluster grows. The job's process takes the steps too, once it has them all. It
therefore always holds the weights from which a spoiled round can be run again.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import ray
from ray.exceptions import RayError, RayTaskError

from trainer.cluster.connection import release
from trainer.cluster.replica import LearnerConfig, OutOfSync, Replica, Share, ShareResult, size_of
from trainer.cluster.waiting import Waiter
from wordkiln.errors import Unavailable
from wordkiln.training.learners.window import WindowLearner

_TRIES = 5
_TIMEOUT_SECONDS = 600


class Outcome(NamedTuple):
    results: list[ShareResult]
    nbytes: int
    """Of the text, the changes and the steps, counted once for each process that was sent them."""


@dataclass(eq=False)
class _Member:
    actor: Any
    starting: ray.ObjectRef | None
    synchronised: bool = False


class ActorPool:
    def __init__(self, learner: WindowLearner, size: int, threads: int, waiter: Waiter) -> None:
        self._state, self._dim = learner.state, learner.recipe["params"].dim
        self._config = ray.put(LearnerConfig.of(learner, size))
        self._threads, self._waiter = threads, waiter
        self._members = [self._start_actor() for _ in range(size)]
        self._round = 0
        self.lost = self.repeated_rounds = 0

    def run_round(self, shares: Sequence[Share]) -> Outcome:
        """The result depends on the shares alone, not on which actors are there to do them."""
        for _ in range(_TRIES):
            team = self._ready_members()
            try:
                return self._attempt(team, shares)
            except RayError as error:
                if not _is_loss(error):
                    raise
            self.repeated_rounds += 1
            for member in team:
                member.starting, member.synchronised = member.actor.ping.remote(), False
            self._waiter.wait_for([member.starting for member in team])
        raise Unavailable(
            f"Actors were lost in each of {_TRIES} tries at one round, which usually means that "
            "the nodes' memory ran out. Lower actors, dim or max_vocab.",
            param="engine",
        )

    def close(self) -> None:
        for member in self._members:
            ray.kill(member.actor)

    def _attempt(self, team: list[_Member], shares: Sequence[Share]) -> Outcome:
        self._synchronise([member for member in team if not member.synchronised])
        actors = [member.actor for member in team]
        trained = [
            actor.train.options(num_returns=1 + len(team)).remote(self._round, share, len(team))
            for actor, share in zip(cycle(actors), shares)
        ]
        reports, *parts = zip(*trained, strict=True)
        combined = [actor.combine.remote(*part) for actor, part in zip(actors, parts, strict=True)]
        del trained, parts  # So that the object stores can drop each as soon as it has been used.
        results, steps = self._waiter.get(reports), self._waiter.get(combined)

        for actor in actors:
            actor.advance.remote(self._round, *combined)
        for part in steps:
            for name, changes in part.items():
                changes.add_to(self._state[name])
        self._round += 1
        proposed = sum(each.nbytes for each in (*shares, *results))
        return Outcome(results, proposed + size_of(steps) * (len(team) + 1))

    def _synchronise(self, members: list[_Member]) -> None:
        if members:
            weights = ray.put(
                {
                    name: np.ascontiguousarray(rows[:, : self._dim])
                    for name, rows in self._state.items()
                }
            )
            for member in members:
                member.actor.load.remote(self._round, weights)
                member.synchronised = True

    def _ready_members(self) -> list[_Member]:
        """The members that are ready. A round waits for no others, unless there are none."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            for at, member in enumerate(self._members):
                if member.starting and ray.wait([member.starting], timeout=0)[0]:
                    self._members[at] = self._checked(member)
            if team := [member for member in self._members if not member.starting]:
                return team
            self._waiter.poll([member.starting for member in self._members])
        raise Unavailable(
            f"No actor with {self._threads} CPUs could be started on the Ray cluster in "
            f"{_TIMEOUT_SECONDS} seconds. Add nodes, or lower params.threads.",
            param="engine",
        )

    def _checked(self, member: _Member) -> _Member:
        """The member, or its replacement."""
        try:
            ray.get(member.starting)
        except RayError as error:
            if not _is_loss(error):
                raise
            ray.kill(member.actor)
            self.lost += 1
            return self._start_actor()
        return _Member(member.actor, None)

    def _start_actor(self) -> _Member:
        actor = ray.remote(num_cpus=self._threads, scheduling_strategy="SPREAD")(Replica).remote()
        return _Member(actor, actor.start.remote(release(), self._config, self._threads))


def _is_loss(error: BaseException) -> bool:
    """Whether a process or a node went away, as against a fault that would come again."""
    while isinstance(error, RayTaskError):
        error = error.cause
    return isinstance(error, RayError | OutOfSync) and "ModuleNotFoundError" not in str(error)
