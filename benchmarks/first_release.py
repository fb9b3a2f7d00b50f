"""Whether queries or `load` have become slower since releases 0.1.0 and 0.2.0.

Each release comes from the git history, and serves the model of `serving` with the same Python and
libraries, as one process. One wrk thread with 16 connections loads them in turn, 21 times for a
second.

`wordkiln.load` opens folders that release 0.2.0 saved, from the page cache. That release checks
their checksums, and this one checks every array too. The sides alternate 7 times, each time in a
new process, which reports the median of 9 loads of each folder after a first one.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks import servers
from benchmarks.harness import Bench, Figure, alternating
from benchmarks.large_model import large_model, write_text
from benchmarks.questions import MODEL, Questions, Side
from benchmarks.releases import CHECKOUT, COMMITS, importing, unpack

_TURNS, _SECONDS, _LOAD_TURNS = 21, 1, 7

_SAVE = """
import json, sys, wordkiln
for folder, job in json.loads(sys.argv[1]).items():
    wordkiln.train(**job).save(folder)
"""
_LOAD = """
import json, statistics, sys, timeit, wordkiln
folders = json.loads(sys.argv[1])
times = [timeit.repeat(lambda: wordkiln.load(path), number=1, repeat=10) for path in folders]
print(json.dumps([statistics.median(each[1:]) for each in times]))
"""


def run(bench: Bench) -> Iterator[Figure]:
    words, vectors = large_model(bench)
    file = write_text(bench.scratch / "large.vec", words, vectors)
    releases = {name: unpack(name, bench.scratch) for name in COMMITS}
    yield from _queries(bench, releases, file, Questions.about(words[:20_000]))
    yield from _loads(bench, releases["0.2.0"], file)


def _queries(
    bench: Bench, releases: dict[str, Path], file: Path, questions: Questions
) -> Iterator[Figure]:
    with ExitStack() as stack:
        sides = [
            Side(_serving(stack, sources, file, bench.scratch / f"data-{number}"), MODEL)
            for number, sources in enumerate([CHECKOUT, *releases.values()])
        ]
        for work, paths in zip(["Lookups", "Neighbours", "Analogies"], questions, strict=True):
            loads = alternating(
                *(partial(side.ask, paths, _SECONDS) for side in sides), runs=_TURNS
            )
            ours, *earlier = ([load.per_second for load in side] for side in loads)
            for name, theirs in zip(releases, earlier, strict=True):
                yield Figure.of(work, f"Release {name}", ours, theirs, "requests/s", True)


def _loads(bench: Bench, release: Path, file: Path) -> Iterator[Figure]:
    glove = Bench(bench.data, bench.scratch).corpus("glove-20k-100d.txt")
    text = {"files": str(bench.corpus("enwiki-17m.txt"))}
    jobs = {
        "20,000 word vectors": {"algorithm": "import", "files": str(glove)},
        "the model of `serving`": {"algorithm": "import", "files": str(file)},
        "TF-IDF of Wikipedia": {"algorithm": "tfidf", **text},
        "a Banking77 classifier": {
            "algorithm": "classifier",
            "files": str(bench.data / "tasks/banking77/train.csv.xz"),
            "read": {"label_field": "category"},
        },
        "an index of Wikipedia": {"algorithm": "index", **text},
        "the same, with no vectors": {"algorithm": "index", **text, "params": {"vectors": None}},
    }
    folders = {str(bench.scratch / f"saved-{at}"): job for at, job in enumerate(jobs.values())}
    _python(release, _SAVE, folders)
    sides = (partial(_python, sources, _LOAD, list(folders)) for sources in (CHECKOUT, release))
    turns = [list(map(json.loads, side)) for side in alternating(*sides, runs=_LOAD_TURNS)]
    for at, (name, folder) in enumerate(zip(jobs, folders, strict=True)):
        ours, theirs = ([1000 * turn[at] for turn in side] for side in turns)
        note = f"{sum(path.stat().st_size for path in Path(folder).iterdir()) / 1e6:,.0f} MB"
        yield Figure.of(f"`load` of {name}", "Release 0.2.0", ours, theirs, "ms", note=note)


def _python(sources: Path, program: str, argument: object) -> bytes:
    command = [sys.executable, "-c", program, json.dumps(argument)]
    return subprocess.check_output(command, env=os.environ | importing(sources))


def _serving(stack: ExitStack, sources: Path, file: Path, data: Path) -> servers.Server:
    variables = importing(sources)
    with servers.wordkiln(data, "up", 1, **variables) as server:
        client = server.client
        client.put("/v1/admin/files/large.vec", content=file.read_bytes()).raise_for_status()
        fields = {"model": "large", "algorithm": "import", "files": ["large.vec"]}
        job = client.post("/v1/admin/jobs", json=fields).raise_for_status().json()
        while not client.get(f"/v1/admin/jobs/{job['id']}").json()["finished"]:
            time.sleep(0.2)
    return stack.enter_context(servers.wordkiln(data, "serve", 1, **variables))
