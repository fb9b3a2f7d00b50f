"""One epoch of skip-gram on the corpus, and on ten copies of it with ten times the `min_count`, so
that the vocabulary is the same. Each runs on a new service. Private memory is the most that any of
its processes has at once, without mapped files; it is read 20 times a second.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import Bench, Figure
from benchmarks.jobs import trainer
from benchmarks.quality import ENGLISH

_COPIES = 10


def run(bench: Bench) -> Iterator[Figure]:
    corpus, copies = bench.corpus(ENGLISH), bench.scratch / "copies.txt"
    with copies.open("wb") as file:
        file.writelines([corpus.read_bytes()] * _COPIES)
    seconds, megabytes = _measure(bench, corpus, min_count=5)
    long_seconds, long_megabytes = _measure(bench, copies, min_count=5 * _COPIES)
    work = "Ten times the text"
    yield Figure(work, "10 × the time for the text", long_seconds, _COPIES * seconds)
    yield Figure(f"{work}: private memory", "the text once", long_megabytes, megabytes, "MB")


def _measure(bench: Bench, file: Path, min_count: int) -> tuple[float, float]:
    done = threading.Event()
    with trainer(bench) as service, ThreadPoolExecutor() as pool:
        service.run(service.sample(), "word2vec")
        peak = pool.submit(_peak, service.server.process, done)
        try:
            seconds = service.run(file, "word2vec", epochs=1, min_count=min_count)
        finally:
            done.set()
    return seconds, peak.result() / 1e6


def _peak(service: psutil.Process, done: threading.Event) -> int:
    peak = 0
    while not done.wait(0.05):
        for process in service.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                peak = max(peak, memory.rss - memory.shared)
    return peak
