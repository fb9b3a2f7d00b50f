"""Importing 400,000 text vectors of 100 numbers, against gensim's loader.

Each side runs in a fresh process, so its time includes starting up and its peak memory is its own.
Ours is the whole job, up to a version on disk that answers; gensim only loads.
"""

import hashlib
import multiprocessing
import re
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Bench, Figure, timed
from benchmarks.internals import embeddings_of

_ROWS, _DIM = 400_000, 100
_MB = 2**20


class _Outcome(NamedTuple):
    peak_mb: float
    digest: str
    """Of the matrix."""


def run(bench: Bench) -> list[Figure]:
    rows = bench.lines or _ROWS
    path = _vector_file(bench, rows)
    few = _vector_file(bench, 10)
    _in_fresh_process(_import, few)  # This fills the compile cache.
    _, idle = _in_fresh_process(_import, few)
    seconds, ours = _in_fresh_process(_import, path)
    their_seconds, theirs = _in_fresh_process(_load_in_gensim, path)
    if ours.digest != theirs.digest:
        raise RuntimeError("the two sides read different vectors")
    work = f"Import {rows:,} × {_DIM} text vectors"
    return [
        Figure(work, "gensim's loader", seconds, their_seconds, note="identical vectors"),
        Figure(
            f"{work}: peak memory above that of importing 10",
            "the matrix's size",
            ours.peak_mb - idle.peak_mb,
            rows * _DIM * 4 / _MB,
            unit="MB",
            note=f"whole process {ours.peak_mb:.0f} MB; gensim's {theirs.peak_mb:.0f} MB",
        ),
    ]


def _vector_file(bench: Bench, rows: int) -> Path:
    """Write GloVe rows repeated under distinct keys. The header spares gensim a second pass."""
    lines = bench.corpus("glove-20k-100d.txt").read_bytes().splitlines(keepends=True)
    path = bench.scratch / f"vectors-{rows}.txt"
    with path.open("wb") as file:
        file.write(b"%d %d\n" % (rows, _DIM))
        for number, line in enumerate(islice(cycle(lines), rows)):
            file.write(b"%d_%b" % (number // len(lines), line))
    return path


def _in_fresh_process(work: Callable[[Path], _Outcome], path: Path) -> tuple[float, _Outcome]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return timed(lambda: pool.submit(work, path).result())


def _import(path: Path) -> _Outcome:
    from wordkiln.core.context import JobContext, Source
    from wordkiln.jobs.run import build_version
    from wordkiln.model import load
    from wordkiln.words.spec.importing import ImportJob

    job = ImportJob(model="bench", algorithm="import", files=[path.name])
    folder = Path(tempfile.mkdtemp(dir=path.parent))
    build_version(job, JobContext({path.name: Source(path.name, path)}, path.parent), folder)
    peak = _peak_mb()
    return _Outcome(peak, hashlib.sha256(embeddings_of(load(folder)).vectors.data).hexdigest())


def _load_in_gensim(path: Path) -> _Outcome:
    from gensim.models import KeyedVectors

    vectors = KeyedVectors.load_word2vec_format(path).vectors
    return _Outcome(_peak_mb(), hashlib.sha256(vectors.data).hexdigest())


def _peak_mb() -> float:
    """Return peak memory from /proc, since getrusage would count the parent's peak too."""
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) / 1024
