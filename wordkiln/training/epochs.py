"""The training loop of every dense algorithm: threads, progress, checkpoints and divergence.

The data is split into chunks, and each epoch takes them in a new random order. A chunk's random
numbers and learning rate follow from its position in the run alone, so a checkpoint needs only that
position and the learner's arrays.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wordkiln.core.context import JobContext, Progress
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Arrays

# Chunks for each thread in a round. Between rounds the threads wait, and progress is reported.
CHUNKS_PER_ROUND = 24


class Task(NamedTuple):
    chunk: int
    done: float
    """The share of the whole run that comes before this task."""
    seed: int


class Learner(ABC):
    """A model in training. Its chunks should each take a few milliseconds."""

    chunks: int
    words: int
    """The number of words in the text, for reporting the speed."""
    state: dict[str, Array]
    """Every array that learning changes."""
    worst_loss: float
    """A mean loss above this can only mean divergence."""

    @abstractmethod
    def learn(self, task: Task, thread: int) -> tuple[float, int]:
        """Train on one chunk, without the GIL; return the summed loss and the examples seen."""

    def start_round(self) -> None:  # noqa: B027
        """Called before the threads start; `state` may have been changed from outside."""

    def end_round(self) -> None:  # noqa: B027
        """Called when the threads have stopped; afterwards `state` must be whole."""


# Trains on some tasks, and returns their summed loss and examples.
RoundRunner = Callable[[Sequence[Task]], tuple[float, int]]


@dataclass(frozen=True)
class Plan:
    epochs: int
    threads: int
    seed: int


def run_epochs(learner: Learner, plan: Plan, context: JobContext) -> dict[str, Any]:
    """Train on this machine's threads, and return the metrics."""
    with threaded(learner, plan.threads) as run_round:
        return run_rounds(learner, plan, context, run_round, CHUNKS_PER_ROUND * plan.threads)


@contextmanager
def threaded(learner: Learner, threads: int) -> Iterator[RoundRunner]:
    """Yield a Hogwild runner: threads share the model without locks, and take tasks when free."""

    def work(tasks: Iterator[Task], thread: int) -> list[tuple[float, int]]:
        return [learner.learn(task, thread) for task in tasks]

    def run_round(tasks: Sequence[Task]) -> tuple[float, int]:
        learner.start_round()
        parts = pool.map(work, [iter(tasks)] * threads, range(threads))
        losses, examples = zip(*(result for part in parts for result in part), strict=True)
        learner.end_round()
        return sum(losses), sum(examples)

    with ThreadPoolExecutor(threads) as pool:
        yield run_round


def run_rounds(
    learner: Learner,
    plan: Plan,
    context: JobContext,
    run_round: RoundRunner,
    round_size: int | Callable[[int], int],
) -> dict[str, Any]:
    """Run the plan from its start or from the context's checkpoint, and return the metrics.

    `round_size` is the number of tasks in a round, or gives it from the number done so far.
    """
    position = np.zeros((), np.int64)
    sums = np.zeros((plan.epochs, 2), np.float64)  # Each epoch's loss and examples.
    state = {**learner.state, "position": position, "sums": sums}
    if context.checkpoint and not _restore(state, context.checkpoint):
        context.monitor.warn(
            "The job's checkpoint does not fit the model on this trainer, so it started again."
        )
    first, began = int(position), time.monotonic()
    for epoch in range(first // learner.chunks, plan.epochs):
        tasks = _tasks(learner.chunks, plan, epoch)
        while (at := int(position) - epoch * learner.chunks) < learner.chunks:
            size = round_size(int(position)) if callable(round_size) else round_size
            loss, examples = run_round(tasks[at : at + size])
            if not loss <= learner.worst_loss * examples:
                raise diverged()
            sums[epoch] += loss, examples
            position += min(size, learner.chunks - at)
            words = learner.words * (int(position) - first) / learner.chunks
            progress = Progress(
                "training",
                fraction=int(position) / (learner.chunks * plan.epochs),
                words_per_second=words / (time.monotonic() - began),
                loss=loss / examples if examples else None,
            )
            context.monitor.report(progress, lambda: state)
    losses = [float(loss / examples) for loss, examples in sums if examples]
    return {
        "loss": losses[-1] if losses else None,
        "epoch_losses": losses,
        "examples": int(sums[:, 1].sum()),
    }


def diverged() -> InvalidInput:
    return InvalidInput(
        "Training diverged: the loss grew instead of falling. Lower learning_rate.",
        param="params.learning_rate",
    )


def _tasks(chunks: int, plan: Plan, epoch: int) -> list[Task]:
    random = np.random.default_rng([plan.seed, epoch])
    order, seeds = random.permutation(chunks), random.integers(2**63, size=chunks)
    done = (epoch + np.arange(chunks) / chunks) / plan.epochs
    return list(map(Task, order.tolist(), done.tolist(), seeds.tolist()))


def _restore(state: Arrays, checkpoint: Arrays) -> bool:
    """Restore `state`. Return False for a checkpoint of another shape, as from other cores."""
    fits = all(
        name in checkpoint and checkpoint[name].shape == array.shape
        for name, array in state.items()
    )
    if fits:
        for name, array in state.items():
            array[...] = checkpoint[name]
    return fits
