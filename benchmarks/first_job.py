"""A newcomer's first job: word2vec on 300 lines, sent the moment that `wordkiln up` first answers.

Each run starts one service with an empty compile cache, and then another with the cache that the
first one filled. The service answers while it compiles, so the first row is mostly that wait. The
second row counts start-up too.
"""

import time
from collections.abc import Iterator
from tempfile import mkdtemp

from benchmarks.harness import Bench, Figure, alternating
from benchmarks.jobs import trainer
from benchmarks.quality import ENGLISH


def run(bench: Bench) -> Iterator[Figure]:
    caches: list[str] = []

    def cold() -> tuple[float, float]:
        caches.append(mkdtemp(dir=bench.scratch))
        return _first_job(bench, caches[-1])

    bench.corpus(ENGLISH)
    ours, theirs = alternating(cold, lambda: _first_job(bench, caches[-1]))
    works = "A first small job, after start-up", "Start-up and a first small job"
    for at, work in enumerate(works):
        seconds = ([turn[at] for turn in side] for side in (ours, theirs))
        yield Figure.of(work, "the same, compiled", next(seconds), next(seconds))


def _first_job(bench: Bench, cache: str) -> tuple[float, float]:
    """Return the job's seconds, without and with the service's start-up."""
    began = time.perf_counter()
    with trainer(bench, WORDKILN_CACHE_DIR=cache) as service:
        return service.run(service.sample(), "word2vec"), time.perf_counter() - began
