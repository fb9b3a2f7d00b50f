"""The actors of a job: giving them shares, keeping them in step, and replacing the lost."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import ObjectLostError, OutOfMemoryError, RayActorError

from trainer.cluster.connection import release, require_release
from trainer.cluster.replica import Blueprint, Lesson, Replica, Share, Update, size_of
from trainer.cluster.waiting import Waiter
from wordkiln.errors import Unavailable

# A round in which each actor is lost this often would never end.
_LOSSES_EACH = 3
_PATIENCE_SECONDS = 600


class _Actor(Replica):
    def join(self, wanted: str, blueprint: Blueprint, threads: int) -> None:
        require_release(wanted)
        self.start(blueprint, threads)

    def step(self, share: Share, update: Update | None) -> Lesson:
        """One call, so that no share is trained after an update that failed to arrive."""
        self.agree(update or {})
        return self.train(share)


@dataclass(eq=False)
class _Member:
    actor: Any
    call: ray.ObjectRef | None
    """What it is busy with: joining, or a share."""
    share: int | None = None
    round: int | None = None
    """The round whose weights it has."""


class Crew:
    """The job's process holds the true weights, so a lost actor takes only its share with it."""

    def __init__(
        self,
        blueprint: Blueprint,
        size: int,
        threads: int,
        everything: Callable[[], Update],
        waiter: Waiter,
    ) -> None:
        """`everything` gives all of the weights, as they were when this round began."""
        self._blueprint, self._threads = ray.put(blueprint), threads
        self._everything, self._waiter = everything, waiter
        self._members = [self._hire() for _ in range(size)]
        self._round = 0
        # What to send, and its size, by how far behind an actor is: one round, or more.
        self._updates: dict[bool, tuple[ray.ObjectRef, int]] = {}
        self.lost = self.bytes_sent = 0

    def run(self, shares: Sequence[Share]) -> Iterator[Lesson]:
        """Lessons come in the order of the shares, whoever did them, so their sum never varies."""
        waiting, lost_before = deque(range(len(shares))), self.lost
        done: dict[int, Lesson] = {}
        for index in range(len(shares)):
            while index not in done:
                self._hand_out(shares, waiting)
                self._collect(waiting, done)
                self._check_losses(self.lost - lost_before)
            yield done.pop(index)

    def end_round(self, update: Update) -> None:
        self._round += 1
        self._updates = {True: (ray.put(update), size_of(update))}

    def close(self) -> None:
        for member in self._members:
            ray.kill(member.actor)

    def _hire(self) -> _Member:
        actor = ray.remote(num_cpus=self._threads, scheduling_strategy="SPREAD")(_Actor).remote()
        return _Member(actor, actor.join.remote(release(), self._blueprint, self._threads))

    def _hand_out(self, shares: Sequence[Share], waiting: deque[int]) -> None:
        for member in self._members:
            if waiting and member.call is None:
                member.share = waiting.popleft()
                share = shares[member.share]
                member.call = member.actor.step.remote(share, self._update_for(member))
                member.round = self._round
                self.bytes_sent += share.nbytes

    def _update_for(self, member: _Member) -> ray.ObjectRef | None:
        if member.round == self._round:
            return None
        in_step = member.round == self._round - 1
        if in_step not in self._updates:
            weights = self._everything()
            self._updates[in_step] = ray.put(weights), size_of(weights)
        update, size = self._updates[in_step]
        self.bytes_sent += size
        return update

    def _collect(self, waiting: deque[int], done: dict[int, Lesson]) -> None:
        """Wait for one member to end its call."""
        busy = {member.call: member for member in self._members if member.call}
        began = time.monotonic()
        while not (call := self._waiter.poll(list(busy))):
            all_joining = all(member.share is None for member in busy.values())
            if all_joining and time.monotonic() - began > _PATIENCE_SECONDS:
                raise Unavailable(
                    f"No node of the Ray cluster has had {self._threads} free CPUs for "
                    f"{_PATIENCE_SECONDS} seconds. Add nodes, or lower params.threads.",
                    param="engine",
                )
        member = busy[call]
        try:
            lesson = ray.get(call)
        except (RayActorError, ObjectLostError, OutOfMemoryError):
            self._replace(member, waiting)
        else:
            if member.share is not None:
                done[member.share] = lesson
            member.call = member.share = None

    def _replace(self, member: _Member, waiting: deque[int]) -> None:
        """Its share goes to the first actor that is free; nobody waits for the new one."""
        ray.kill(member.actor)
        if member.share is not None:
            waiting.appendleft(member.share)
        self._members[self._members.index(member)] = self._hire()
        self.lost += 1

    def _check_losses(self, in_this_round: int) -> None:
        if in_this_round >= _LOSSES_EACH * len(self._members):
            raise Unavailable(
                f"{in_this_round} actors were lost in one round, which usually means that the "
                "nodes' memory ran out. Lower actors, dim or max_vocab.",
                param="engine",
            )
