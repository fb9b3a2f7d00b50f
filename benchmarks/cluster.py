"""Skip-gram on a Ray cluster, against the same job on one machine's threads.

The corpus is enwiki-17m, with the default settings. Accuracy is on Google's analogies, among the
30,000 most frequent words. The cluster is four nodes on this machine, which share its cores, so
its times show what exchanging rows costs and not what more machines gain. Bytes are those of the
text, the changes and the steps in a median round, counted for each process that is sent them.

The last figure is an estimate, not a measurement: five epochs over a billion words, on 8 machines
like this one with a 10 Gbit/s link each. It takes the vocabulary to grow with the square root of
the text, and every row to change in every round. A round then costs its share of the local job's
time for each word; the measured time outside the kernel for each byte, spread over the 8 machines;
and the time for a machine's bytes to cross its link.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from benchmarks.harness import Bench, Figure, timed
from benchmarks.ray_nodes import local_cluster
from trainer.cluster import on_engine
from wordkiln.artifacts.manifest import Manifest
from wordkiln.specs.registry import JOB_SPEC
from wordkiln.training.build import build_version
from wordkiln.training.context import JobContext, Source

_NODES = 4
_MACHINES = 8
_BILLION = 10**9
_LINK_BYTES_PER_SECOND = 10**10 / 8


def run(bench: Bench) -> Iterator[Figure]:
    local_seconds, local = timed(lambda: _train(bench, bench.threads))
    with local_cluster(*[_MACHINES // _NODES] * _NODES) as nodes:
        for actors in (4, _MACHINES):
            spread = _train(bench, 1, nodes.address, engine="ray", actors=actors)
            yield from _compare(spread, local)
    yield _estimate(spread, local_seconds, bench.threads)


def _train(bench: Bench, threads: int, address: str | None = None, **fields: Any) -> Manifest:
    files = {
        "text.txt": bench.corpus("enwiki-17m.txt"),
        "questions": bench.data / "eval" / "questions-words.txt",
    }
    job = {
        "model": "bench",
        "algorithm": "word2vec",
        "files": ["text.txt"],
        "params": {"threads": threads},
        "evaluation": {"analogies": ["questions"], "top_words": 30_000},
    }
    scratch, folder = (Path(mkdtemp(dir=bench.scratch)) for _ in range(2))
    sources = {name: Source(name, path) for name, path in files.items()}
    spec = JOB_SPEC.validate_python(job | fields)
    with on_engine(spec, JobContext(sources, scratch), address) as context:
        return build_version(spec, context, folder)


def _compare(spread: Manifest, local: Manifest) -> Iterator[Figure]:
    cluster = spread.metrics["cluster"]
    actors, rounds = cluster["actors"], cluster["rounds"]
    ours, theirs = (
        100 * (each.metrics["evaluation"]["questions"]["accuracy"] or 0) for each in (spread, local)
    )
    yield Figure(f"Analogy accuracy, {actors} actors", "local threads", ours, theirs, "%", True)
    whole = (2 * actors + 1) * 2 * spread.vocab_size * spread.dim * 4
    yield Figure(
        f"Bytes in a round, {actors} actors",
        "every row, as float32",
        cluster["round_bytes"] / 1e6,
        whole / 1e6,
        "MB",
        note=f"{rounds} rounds",
    )
    yield Figure(
        f"Time of a round, {actors} actors on one machine",
        "its training alone",
        cluster["round_seconds"],
        cluster["round_training_seconds"],
    )


def _estimate(spread: Manifest, local_seconds: float, threads: int) -> Figure:
    from trainer.cluster.engine import round_size  # It imports Ray, which is confined by now.

    cluster, scale = spread.metrics["cluster"], _BILLION / spread.metrics["words"]
    epochs, pieces = spread.spec["params"]["epochs"], _BILLION // 2**14
    rounds = done = 0
    while done < epochs * pieces:
        done += round_size(pieces, _MACHINES, done)
        rounds += 1
    vocabulary = spread.vocab_size * math.sqrt(scale)
    # Each machine is sent one model's worth of changes to combine, and one of steps.
    machine_bytes = 2 * 2 * vocabulary * (2 * spread.dim + 4)
    exchanging = cluster["round_seconds"] - cluster["round_training_seconds"]
    per_byte = exchanging / cluster["round_bytes"] + 1 / _LINK_BYTES_PER_SECOND
    alone = local_seconds * scale
    return Figure(
        f"ESTIMATE: a billion words on {_MACHINES} machines of {threads} cores",
        "one such machine, also estimated",
        alone / _MACHINES + rounds * machine_bytes * per_byte,
        alone,
        note=f"{vocabulary:,.0f} words; {rounds} rounds of {machine_bytes / 1e6:,.0f} MB a machine",
    )
