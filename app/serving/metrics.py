"""Prometheus metrics. With several workers, any of them reports the totals of all."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, get_args

import psutil
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead

from app.serving.change_signal import shared_folder
from wordkiln.errors import Unavailable
from wordkiln.service.db.database import Database
from wordkiln.service.db.jobs import Jobs
from wordkiln.vectors.results import Source

_LOOKUPS = "wordkiln_word_lookups"
_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self, database: Database) -> None:
        self._jobs = Jobs(database)
        self._own = CollectorRegistry()
        self._durations = Histogram(
            "wordkiln_request_duration_seconds",
            "Time to answer a request.",
            ["method", "route", "status"],
            buckets=_BUCKETS,
            registry=self._own,
        )
        self._lookups = Counter(
            _LOOKUPS,
            "Words looked up, by where their vectors came from. Unknown words are `missing`.",
            ["model", "source"],
            registry=self._own,
        )
        self._loaded, self._loaded_bytes = (
            Gauge(name, meaning, multiprocess_mode="livemax", registry=self._own)
            for name, meaning in [
                ("wordkiln_loaded_versions", "Versions in memory, in the worker that has most."),
                ("wordkiln_loaded_bytes", "The size of those versions, which workers share."),
            ]
        )
        # Finding a series by its labels costs more than updating it.
        self._series: dict[tuple[str, str, int], Histogram] = {}

    def observe_request(self, method: str, route: str, status: int, seconds: float) -> None:
        labels = (method, route, status)
        if labels not in self._series:
            self._series[labels] = self._durations.labels(*labels)
        self._series[labels].observe(seconds)

    def lookup_counter(self, model: str) -> Callable[[Source, int], None]:
        series = {source: self._lookups.labels(model, source) for source in get_args(Source)}
        return lambda source, count: series[source].inc(count)

    def set_loaded(self, versions: int, size: int) -> None:
        self._loaded.set(versions)
        self._loaded_bytes.set(size)

    def render(self, names_models: bool) -> bytes:
        """Return the page for Prometheus. It reads the database, so call it in a thread."""
        families = self.collect() if names_models else map(_without_models, self.collect())
        return generate_latest(SimpleNamespace(collect=lambda: families))

    def collect(self) -> Iterator[Any]:
        if folder := shared_folder():
            workers = _living_workers(folder)
            yield from MultiProcessCollector(None, str(folder)).collect()  # type: ignore[no-untyped-call]
        else:
            workers = [os.getpid()]
            yield from self._own.collect()
        yield _memory(workers)
        yield from self._training()

    def _training(self) -> Iterator[GaugeMetricFamily]:
        try:
            load = self._jobs.load()
        except Unavailable:
            load = None
        yield GaugeMetricFamily("wordkiln_database_up", "1 if it answers.", load is not None)
        if load is not None:
            yield GaugeMetricFamily("wordkiln_queue_depth", "Jobs that are queued.", load.queued)
            yield GaugeMetricFamily("wordkiln_running_jobs", "Jobs that run.", load.running)
            yield GaugeMetricFamily(
                "wordkiln_training_words_per_second",
                "The speed of all running jobs together.",
                load.words_per_second,
            )


def _without_models(family: Metric) -> Metric:
    """Return the metrics with lookups summed over the models. No other metric names a model."""
    if family.name != _LOOKUPS:
        return family
    totals: defaultdict[str, float] = defaultdict(float)
    for sample in family.samples:
        if sample.name == f"{_LOOKUPS}_total":
            totals[sample.labels["source"]] += sample.value
    summed = CounterMetricFamily(_LOOKUPS, family.documentation, labels=["source"])
    for source, total in totals.items():
        summed.add_metric([source], total)
    return summed


def _living_workers(folder: Path) -> list[int]:
    """Drop the gauge files of dead workers. Each worker's file is named after its process."""
    pids = {int(path.stem.rpartition("_")[2]) for path in folder.glob("gauge_live*.db")}
    living = {pid for pid in pids if psutil.pid_exists(pid)}
    for pid in pids - living:
        with suppress(FileNotFoundError):  # another worker was quicker
            mark_process_dead(pid, str(folder))  # type: ignore[no-untyped-call]
    return sorted(living)


def _memory(workers: list[int]) -> GaugeMetricFamily:
    total = 0
    for pid in workers:
        with suppress(psutil.Error):
            memory = psutil.Process(pid).memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return GaugeMetricFamily(
        "wordkiln_memory_bytes", "Memory of all workers, with shared pages counted once.", total
    )
