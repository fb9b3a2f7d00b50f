"""Queries over HTTP, against gensim behind plain FastAPI routes.

The model has 400,000 words by 100 dimensions: 20,000 real GloVe vectors, and noisy blends of them.
Each side is one uvicorn process, loaded on loopback by one wrk thread with 16 connections, on the
same cores. Requests cycle through 20,000 different words, and neither side caches a result. gensim
searches with one BLAS thread and with its default, and the faster counts. Our answers are checked
against gensim's float32 search in the same run.

A version's time to ready is its first query by number, which checks and maps every file;
gensim reads the same vectors as text. Both read from the page cache. Overload is ten times as many
connections as the server admits at once, each asking for neighbours again with no pause.
"""

import resource
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import psutil
from gensim.models import KeyedVectors

from benchmarks import servers
from benchmarks.harness import Bench, Figure, timed
from benchmarks.large_model import large_model, write_text
from benchmarks.search_limit import measure_limit
from benchmarks.servers import Server
from benchmarks.wrk import Load, load
from wordkiln.model import load as load_model
from wordkiln.settings import Settings

PEER = "gensim behind FastAPI"
MODEL = "/v1/models/large"
LOOKUPS, NEIGHBOURS, ANALOGIES = "Vector lookups", "Exact neighbours", "Exact analogies"
BUSY = "Lookups while searches run"

_CHECKED = 100


class Questions(NamedTuple):
    paths: dict[str, list[str]]
    seconds: int

    def of(self, kind: str, prefix: str) -> list[str]:
        return [prefix + path for path in self.paths[kind]]

    def ask(self, server: Server, prefix: str, *kinds: str) -> dict[str, Load]:
        return {kind: load(server.url, self.of(kind, prefix), self.seconds) for kind in kinds}

    def ask_all(self, server: Server, prefix: str) -> dict[str, Load]:
        load(server.url, self.of(LOOKUPS, prefix), 1)
        loads = self.ask(server, prefix, *self.paths)
        with ThreadPoolExecutor() as threads:
            searching = threads.submit(self.ask, server, prefix, NEIGHBOURS)
            loads[BUSY] = self.ask(server, prefix, LOOKUPS)[LOOKUPS]
            searching.result()
        return loads

    def answers(
        self, server: Server, prefix: str, kind: str, count: int = _CHECKED
    ) -> list[list[str]]:
        replies = (server.client.get(path).json() for path in self.of(kind, prefix)[:count])
        return [[result["word"] for result in reply["results"]] for reply in replies]


def run(bench: Bench) -> Iterator[Figure]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # for wrk's connections
    words, vectors = large_model(bench)
    text = write_text(bench.scratch / "large.vec", words, vectors)
    reading, keyed = timed(lambda: KeyedVectors.load_word2vec_format(text))
    binary, data = bench.scratch / "large.bin", bench.scratch / "data"
    keyed.save_word2vec_format(binary, binary=True)
    questions = questions_about(words[:20_000], 1 if bench.lines else 5)  # the real words
    searches = (NEIGHBOURS, ANALOGIES)

    with servers.gensim(binary, blas_threads=1) as peer:
        theirs, their_memory = questions.ask_all(peer, ""), peer.memory()
        truth = {kind: questions.answers(peer, "", kind) for kind in searches}
    with servers.gensim(binary, blas_threads=bench.threads) as peer:
        untuned = questions.ask(peer, "", *searches)

    with servers.wordkiln(data, "up") as server:
        _import(server, binary)
    with servers.wordkiln(data) as server:
        ready, _ = timed(
            lambda: server.client.get(f"{MODEL}@1/neighbors?word=king").raise_for_status()
        )
        server.client.put("/v1/admin/models/large/aliases/live", json={"version": 1})
        ours, alone = questions.ask_all(server, MODEL), server.memory()
        answers = {kind: questions.answers(server, MODEL, kind) for kind in searches}
        overload = _overload(server, questions, ours[NEIGHBOURS])

    yield _rate(LOOKUPS, ours[LOOKUPS], theirs[LOOKUPS], "")
    for kind in searches:
        same = sum(a == b for a, b in zip(answers[kind], truth[kind], strict=True))
        best = max(theirs[kind], untuned[kind])
        note = (
            f"; the same top 10 in {same} of {_CHECKED}; gensim serves "
            f"{untuned[kind].per_second:,.0f}/s with its default BLAS threads"
        )
        yield _rate(kind, ours[kind], best, note)
    idle, busy = ours[LOOKUPS].p99_ms, ours[BUSY].p99_ms
    note = f"{busy / idle:.1f}× our p99 with no searches"
    yield Figure(f"{BUSY}, p99", PEER, busy, theirs[BUSY].p99_ms, "ms", note=note)
    yield Figure("Version ready to answer", "gensim, from text", ready, reading)
    yield _sharing(data, questions, alone, their_memory)
    yield overload
    yield from _share_of_limit(next((data / "versions").iterdir()), words)


def questions_about(words: list[str], seconds: int) -> Questions:
    asked = [quote(words[at], safe="") for at in np.random.default_rng(0).permutation(len(words))]
    triples = zip(asked, asked[1:], asked[2:], strict=False)
    paths = {
        LOOKUPS: [f"/vectors?word={word}" for word in asked],
        NEIGHBOURS: [f"/neighbors?word={word}" for word in asked],
        ANALOGIES: [f"/analogy?positive={a}&positive={b}&negative={c}" for a, b, c in triples],
    }
    return Questions(paths, seconds)


def _import(server: Server, file: Path) -> None:
    """With no alias, so that the next server does not load it until it is asked."""
    with file.open("rb") as content:
        server.client.put(f"/v1/admin/files/{file.name}", content=content).raise_for_status()
    spec = {"model": "large", "algorithm": "import", "files": [file.name], "alias": None}
    job = server.client.post("/v1/admin/jobs", json=spec).raise_for_status().json()
    while job["state"] != "succeeded":
        if job["error"]:
            raise RuntimeError(job["error"])
        time.sleep(0.2)
        job = server.client.get(f"/v1/admin/jobs/{job['id']}").json()


def _rate(work: str, ours: Load, theirs: Load, note: str) -> Figure:
    note = f"{ours}, against {theirs}{note}"
    return Figure(work, PEER, ours.per_second, theirs.per_second, "requests/s", True, note)


def _sharing(data: Path, questions: Questions, alone: float, peer: float) -> Figure:
    stored = sum(file.stat().st_size for file in (data / "versions").glob("*/*")) / 1e6
    with servers.wordkiln(data, workers=2) as server:
        while sum(_has_mapped(child, data) for child in server.process.children()) < 2:
            time.sleep(0.1)
        # Ask for a word on every page of the vectors, so that all of them count.
        size = server.client.get(MODEL).json()["vocab_size"]
        spread = [f"{MODEL}/vectors?word=blend{row}" for row in range(0, size - 20_000, 100)]
        load(server.url, spread + questions.of(NEIGHBOURS, MODEL)[:1000], questions.seconds)
        total, mapped = server.memory(), server.memory(data / "versions")
    note = f"{mapped:.0f} MB of it is the {stored:.0f} MB version; one worker takes {alone:.0f} MB"
    return Figure("Memory (PSS), 2 workers", f"2 × {PEER}", total, 2 * peer, "MB", note=note)


def _has_mapped(process: psutil.Process, data: Path) -> bool:
    return any(area.path.startswith(str(data / "versions")) for area in process.memory_maps())


def _overload(server: Server, questions: Questions, calm: Load) -> Figure:
    connections = 10 * Settings.model_fields["max_in_flight"].default
    health, memory = [], []
    with ThreadPoolExecutor() as threads:
        paths, seconds = questions.of(NEIGHBOURS, MODEL), 2 * questions.seconds
        flood = threads.submit(load, server.url, paths, seconds, connections, shedding=True)
        while not flood.done():
            health.append(timed(lambda: server.client.get("/healthz").raise_for_status())[0])
            memory.append(server.process.memory_info().rss / 1e6)
            time.sleep(0.2)
    flooded, half = flood.result(), len(memory) // 2
    note = (
        f"{flooded.refused:.0%} of {flooded.per_second:,.0f} requests/s shed; /healthz within "
        f"{max(health):.2f} s; peak RSS {max(memory[:half]):.0f} MB in the first half and "
        f"{max(memory[half:]):.0f} MB in the second"
    )
    served = flooded.per_second * (1 - flooded.refused)
    work = f"Neighbours served at {connections:,} connections"
    return Figure(work, "ourselves at 16", served, calm.per_second, "requests/s", True, note)


def _share_of_limit(folder: Path, words: list[str]) -> Iterator[Figure]:
    """One core, with no HTTP. A lone query waits on memory, and a batch on the multipliers."""
    model = load_model(folder, verify=False)
    scanned = sum(a.nbytes for name, a in model.version.arrays.items() if name.startswith("search"))
    most_bytes, most_products = measure_limit(scanned)

    def seconds(count: int) -> float:
        batches = (words[start : start + count] for start in range(1000, 19_000, 600))
        return median(timed(partial(model.neighbors_batch, batch))[0] for batch in batches)

    products = 16 * len(words) * model.dim
    for work, peer, ours, most, unit in [
        ("1 query", "memory bandwidth", scanned / seconds(1), most_bytes, "GB/s"),
        ("16 queries", "8-bit multiply-adds", products / seconds(16), most_products, "billion/s"),
    ]:
        note = f"{ours / most:.0%} of the limit"
        yield Figure(
            f"Scan, {work}", f"one core's {peer}", ours / 1e9, most / 1e9, unit, True, note
        )
