"""How a whole job would scale to more cores, estimated on two.

The serial share is that of CBOW, which has the least arithmetic to share out. The client and the
service are held to one core, so that nothing overlaps, and the job has one thread. The trainer's
pools of threads tokenise, count, draw the first rows and train, and one checks the upload's hash
meanwhile. All other time is taken as serial: the upload, reading, merging, indexing, writing,
loading, polling, and every wait. With more cores several of these overlap, so the figure errs high,
but it misses the moments for which a pool's thread holds the GIL.

With 16 threads on two cores, the system stops threads in the middle of their updates, and frequent
rows have 16 copies. That tests accuracy under stale updates, but not under 16 at the same instant.
Skip-gram's accuracy is from one run of each.
"""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

import psutil

from benchmarks.harness import Bench, Figure, Trial, alternating
from benchmarks.in_process import job_on
from benchmarks.jobs import Trainer, trainer
from benchmarks.quality import ENGLISH
from wordkiln.training.corpus.reading import BlockReader

_MANY = 16
_CBOW = {"architecture": "cbow"}


def run(bench: Bench) -> Iterator[Figure]:
    with ExitStack() as stack:
        two = stack.enter_context(trainer(bench))
        # Had the other compiled, its job's process might be too large to stay and be measured.
        two.run(two.sample(), "word2vec", **_CBOW)
        with _on_one_core():
            narrow = stack.enter_context(trainer(replace(bench, threads=1)))
        many = replace(two, bench=replace(bench, threads=_MANY))
        sides: list[Callable[[], Any]] = [partial(_whole_and_serial, narrow)]
        sides += (partial(each.trial, "CBOW", "word2vec", **_CBOW) for each in (two, many))
        alone, on_two, on_many = alternating(*sides)
        whole, serial = zip(*alone, strict=True)
        note = f"{median(part / total for total, part in alone):.1%} of the job"
        yield Figure.of("CBOW on one core: its serial part", "all of it", serial, whole, note=note)
        seconds = [trial.seconds for trial in on_two]
        yield Figure.of("CBOW on 2 threads", "1 thread on one core", seconds, whole)
        yield _accuracy(on_many, on_two)
        yield _accuracy(*([each.trial("Skip-gram", "word2vec")] for each in (many, two)))


def _accuracy(many: Sequence[Trial], two: Sequence[Trial]) -> Figure:
    def both(score: str) -> list[list[float]]:
        return [[trial.scores[score] for trial in side] for side in (many, two)]

    ours, theirs = both("analogies")
    pairs = " against ".join(f"{median(side):.3f}" for side in both("pairs"))
    times = (median(trial.seconds for trial in side) for side in (many, two))
    note = f"pairs {pairs}, in {' against '.join(f'{each:.1f} s' for each in times)}"
    work = f"{many[0].work} on {_MANY} threads: analogies"
    return Figure.of(work, "2 threads", ours, theirs, "%", higher_is_better=True, note=note)


def _whole_and_serial(service: Trainer) -> tuple[float, float]:
    corpus = service.bench.corpus(ENGLISH)
    with _on_one_core():
        service.run(service.sample(), "word2vec", **_CBOW)
        processes = service.server.process.children(recursive=True)
        [child] = (each for each in processes if "trainer.job.child" in each.cmdline())
        before = _ended_threads_seconds(child)
        whole = service.run(corpus, "word2vec", **_CBOW)
        pools = _ended_threads_seconds(child) - before
    # One pool only reads, and has one thread however many the job has.
    began = time.thread_time()
    deque(BlockReader(*job_on(service.bench, corpus, "word2vec", {})), maxlen=0)
    return whole, whole - pools + time.thread_time() - began


def _ended_threads_seconds(process: psutil.Process) -> float:
    """Return the CPU time of the process's finished threads, which are those of its pools."""
    living = sum(thread.user_time + thread.system_time for thread in process.threads())
    times = process.cpu_times()
    return float(times.user + times.system - living)


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Pin to one core. Processes that start meanwhile stay pinned."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
