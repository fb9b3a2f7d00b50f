"""Skip-gram on a Ray cluster, against the same job on one machine's threads.

The corpus is enwiki-17m, with the default settings. Accuracy is on Google's analogies, among the
30,000 most frequent words, and each run has another seed. The cluster is four nodes on this
machine, which share its cores, so times show what exchanging rows costs and not what more machines
gain. For the rows at 1 Gbit/s, the head and two nodes each have a network namespace, and a link to
a switch that `tc` limits in both directions.

A round's time is the mean over the whole training, with every wait, but without starting the
actors. Its training is the time that its slowest actor spends in the kernel. Where there are more
threads than cores, that includes waiting for a core, which flatters the ratio. So all of the
training is also compared with the local job's, on the same cores. Bytes are those of the text, the
changes and the steps, counted for each receiving process.

One figure is an estimate, not a measurement: the training in five epochs over a billion words,
on 8 machines like this one, with a 10 Gbit/s link for each and for the trainer. Reading and
counting are left out on both sides. The vocabulary is taken to grow with the square root of the
text, and the bytes of rows with it. The machines share the local job's time for each word, and the
extra time that 8 actors took here for each byte. The trainer's link carries the text and the steps
meanwhile, except that all wait for a lap's first text and for its last exchange.
"""

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, NamedTuple

from benchmarks.harness import Bench, Figure, alternating
from benchmarks.ray_links import Switch, isolated
from benchmarks.ray_nodes import local_cluster
from trainer.cluster import on_engine
from trainer.cluster.changes import packed_words
from trainer.cluster.schedule import ROUNDS_PER_LAP, lap_size
from wordkiln.core.context import JobContext, Monitor, Progress, Snapshot, Source
from wordkiln.jobs.run import build_version
from wordkiln.registry import JOB_SPEC
from wordkiln.storage.manifest import Manifest
from wordkiln.training.kernels.widths import padded

_NODES = 4
_MACHINES = 8
_BILLION = 10**9
_GIGABITS = 10


class _Run(NamedTuple):
    manifest: Manifest
    seconds: float
    """Of training."""

    @property
    def accuracy(self) -> float:
        return 100 * float(self.manifest.metrics["evaluation"]["questions"]["accuracy"] or 0)

    @property
    def cluster(self) -> dict[str, Any]:
        return dict(self.manifest.metrics["cluster"])


class _Speedometer(Monitor):
    words_per_second = math.nan

    def report(self, progress: Progress, snapshot: Snapshot | None = None) -> None:
        if progress.stage == "training" and progress.words_per_second:
            self.words_per_second = progress.words_per_second


def run(bench: Bench) -> Iterator[Figure]:
    def seeded(train: Callable[[int], _Run]) -> Callable[[], _Run]:
        return map(train, count(1)).__next__

    # This compiles the kernels, or loads them.
    _train(replace(bench, scratch=Path(mkdtemp(dir=bench.scratch)), lines=1000), bench.threads, 0)
    with local_cluster(*[_MACHINES // _NODES] * _NODES) as nodes:
        local, four, eight = alternating(
            seeded(partial(_train, bench, bench.threads)),
            *(seeded(partial(_spread, bench, nodes.address, each, 1)) for each in (4, _MACHINES)),
        )
    yield from _compare("4 actors", four, local)
    yield from _compare(f"{_MACHINES} actors", eight, local)
    yield _estimate(eight, local, bench.threads)
    try:
        yield from isolated(partial(_on_slow_links, bench))
    except (OSError, CalledProcessError) as error:
        print(f"The rows for network namespaces are left out: {error}", file=sys.stderr)


def _on_slow_links(bench: Bench) -> list[Figure]:
    switch, figures = Switch(gigabits=1), []
    with local_cluster(2, 2, network=switch) as nodes:
        for threads in (1, 2):
            before = switch.carried()
            done = _spread(bench, nodes.address, 2, threads, 1)
            carried = (switch.carried() - before) / 1e9
            note = f"one run; accuracy {done.accuracy:.1f}%; {carried:.1f} GB crossed the switch"
            figures.append(_round(f"2 actors of {threads} thread(s), 1 Gbit/s", [done], note))
    return figures


def _spread(bench: Bench, address: str, actors: int, threads: int, seed: int) -> _Run:
    done = _train(bench, threads, seed, address, engine="ray", actors=actors)
    return _Run(done.manifest, done.cluster["rounds"] * done.cluster["round_seconds"])


def _train(
    bench: Bench, threads: int, seed: int, address: str | None = None, **fields: Any
) -> _Run:
    files = {
        "text.txt": bench.corpus("enwiki-17m.txt"),
        "questions": bench.data / "eval" / "questions-words.txt",
    }
    job = {
        "model": "bench",
        "algorithm": "word2vec",
        "files": ["text.txt"],
        "params": {"threads": threads, "seed": seed},
        "evaluation": {"analogies": ["questions"], "top_words": 30_000},
    }
    sources = {name: Source(name, path) for name, path in files.items()}
    spec, monitor = JOB_SPEC.validate_python(job | fields), _Speedometer()
    with (
        TemporaryDirectory(dir=bench.scratch) as scratch,
        TemporaryDirectory(dir=bench.scratch) as folder,
        on_engine(spec, JobContext(sources, Path(scratch), monitor), address) as context,
    ):
        manifest = build_version(spec, context, Path(folder))
    words = manifest.metrics["words"] * manifest.spec["params"]["epochs"]
    return _Run(manifest, words / monitor.words_per_second)


def _compare(name: str, spread: list[_Run], local: list[_Run]) -> Iterator[Figure]:
    ours, theirs = ([each.accuracy for each in side] for side in (spread, local))
    yield Figure.of(f"Analogy accuracy, {name}", "local threads", ours, theirs, "%", True)
    yield _round(f"{name} on one machine", spread)
    ours, theirs = ([each.seconds for each in side] for side in (spread, local))
    yield Figure.of(f"All training, {name} on one machine", "its local threads", ours, theirs)
    manifest, cluster = spread[0].manifest, spread[0].cluster
    whole = (2 * cluster["actors"] + 1) * 2 * manifest.vocab_size * manifest.dim * 4
    yield Figure(
        f"Bytes in a round, {name}",
        "every row, as float32",
        cluster["round_bytes"] / 1e6,
        whole / 1e6,
        "MB",
        note=f"{cluster['rounds']} rounds",
    )


def _round(name: str, runs: list[_Run], note: str = "") -> Figure:
    return Figure.of(
        f"Time of a round, {name}",
        "its training alone",
        [1000 * each.cluster["round_seconds"] for each in runs],
        [1000 * each.cluster["round_training_seconds"] for each in runs],
        "ms",
        note=note,
    )


def _estimate(spread: list[_Run], local: list[_Run], threads: int) -> Figure:
    manifest, cluster = spread[0].manifest, spread[0].cluster
    scale = _BILLION / manifest.metrics["words"]
    epochs, chunks = manifest.spec["params"]["epochs"], _BILLION // 2**14
    laps = done = 0
    while done < epochs * chunks:
        done += min(lap_size(chunks, _MACHINES, done), chunks - done % chunks)
        laps += 1
    rounds, vocabulary = laps * ROUNDS_PER_LAP, manifest.vocab_size * math.sqrt(scale)
    text = cluster["round_text_bytes"] * cluster["rounds"] * scale
    rows = (cluster["round_bytes"] - cluster["round_text_bytes"]) * math.sqrt(scale) * rounds
    growth = (text + rows) / (cluster["round_bytes"] * cluster["rounds"])
    link = _GIGABITS * 1e9 / 8
    # The trainer is sent one copy of the steps. A machine sends and is sent two.
    busiest = max(text, 2 * rows / (2 * _MACHINES + 1)) / link
    model = 2 * vocabulary * 4 * packed_words(padded(manifest.dim))
    waits = (text / ROUNDS_PER_LAP + laps * 2 * model) / link
    alone = [each.seconds * scale for each in local]
    extra = [max(a.seconds - b.seconds, 0) * growth for a, b in zip(spread, local, strict=True)]
    return Figure.of(
        f"ESTIMATE: training on a billion words, {_MACHINES} machines of {threads} cores",
        "one such machine, also estimated",
        [max((a + b) / _MACHINES, busiest) + waits for a, b in zip(alone, extra, strict=True)],
        alone,
        note=f"{vocabulary:,.0f} words; {rounds} rounds; {(text + rows) / 1e9:,.0f} GB in all",
    )
