"""Whether queries have become slower since release 0.1.0, which comes from the git history.

Both releases import the model of `serving` and serve it with the same Python and libraries, each as
one process. One wrk thread with 16 connections loads them in turn, 21 times for a second.
"""

import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks import servers
from benchmarks.harness import Bench, Figure, alternating
from benchmarks.large_model import large_model, write_text
from benchmarks.questions import MODEL, Questions, Side

_COMMIT, _TURNS, _SECONDS = "37cf1b6", 21, 1


def run(bench: Bench) -> Iterator[Figure]:
    words, vectors = large_model(bench)
    file = write_text(bench.scratch / "large.vec", words, vectors)
    checkout = Path(__file__).parents[1]
    (old := bench.scratch / "old").mkdir()
    archive = subprocess.check_output(["git", "archive", _COMMIT], cwd=checkout)
    subprocess.run(["tar", "-x"], input=archive, cwd=old, check=True)
    questions = Questions.about(words[:20_000])
    with ExitStack() as stack:
        sides = [
            Side(_serving(stack, sources, file, bench.scratch / f"data-{number}"), MODEL)
            for number, sources in enumerate([checkout, old])
        ]
        for work, paths in zip(["Lookups", "Neighbours", "Analogies"], questions, strict=True):
            loads = alternating(
                *(partial(side.ask, paths, _SECONDS) for side in sides), runs=_TURNS
            )
            ours, theirs = ([load.per_second for load in side] for side in loads)
            yield Figure.of(work, "Release 0.1.0", ours, theirs, "requests/s", True)


def _serving(stack: ExitStack, sources: Path, file: Path, data: Path) -> servers.Server:
    variables = {"PYTHONPATH": str(sources), "PYTHONSAFEPATH": "1"}
    with servers.wordkiln(data, "up", 1, **variables) as server:
        client = server.client
        client.put("/v1/admin/files/large.vec", content=file.read_bytes()).raise_for_status()
        fields = {"model": "large", "algorithm": "import", "files": ["large.vec"]}
        job = client.post("/v1/admin/jobs", json=fields).raise_for_status().json()
        while not client.get(f"/v1/admin/jobs/{job['id']}").json()["finished"]:
            time.sleep(0.2)
    return stack.enter_context(servers.wordkiln(data, "serve", 1, **variables))
