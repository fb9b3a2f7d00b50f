"""Queries over HTTP, against gensim behind plain FastAPI routes.

The model has 400,000 words by 100 dimensions: 20,000 real GloVe vectors, and noisy blends of them.
Each side is one uvicorn process, loaded on loopback by one wrk thread with 16 connections, on the
same cores. Requests cycle through 20,000 different words, and neither side caches a result. gensim
gets the fastest of three modes in a short trial: mapped vectors with one BLAS thread or with two,
or its own copy of them. Our answers are checked against gensim's float32 search in the same run.

For the time to ready and for memory, gensim opens its own format with `load(mmap="r")`, with the
norms already in it. Both sides read from the page cache. Our time is a new server's first query for
the version, which checks and maps every file; gensim's is that call and one search, with no HTTP.
Memory is that of two workers and their parent, once they have read every page of the vectors.

Overload is ten times as many connections as the server admits at once, each asking for neighbours
again with no pause.
"""

import resource
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from gensim.models import KeyedVectors

from benchmarks import footprint, servers
from benchmarks.harness import Bench, Figure, alternating, timed
from benchmarks.jobs import trainer
from benchmarks.large_model import large_model, write_arrays
from benchmarks.questions import MODEL, Questions, Side
from benchmarks.wrk import Load
from wordkiln.service.settings import Settings

PEER = "gensim behind FastAPI"

_REAL_WORDS = 20_000
_CHECKED = 100


def run(bench: Bench) -> Iterator[Figure]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # for wrk's connections
    words, data, saved = _store(bench)
    questions, seconds = Questions.about(words[:_REAL_WORDS]), 1 if bench.lines else 2
    ready = footprint.time_to_ready(data, saved)
    with servers.wordkiln(data) as server, ExitStack() as stack:
        alias = server.client.put("/v1/admin/models/large/aliases/live", json={"version": 1})
        alias.raise_for_status()
        ours = Side(server, MODEL)
        ours.ask(questions.neighbours, 1)
        theirs, mode = _fastest_gensim(stack, saved, bench.threads, questions.neighbours)
        yield from _rates(ours, theirs, mode, questions, seconds)
        yield _overload(ours, questions.neighbours, seconds)
    yield ready
    yield footprint.memory(data, saved, words)


def _store(bench: Bench) -> tuple[list[str], Path, Path]:
    """Return the words, our data folder and gensim's file. No alias is set, so nothing preloads."""
    words, vectors = large_model(bench)
    file, saved = bench.scratch / "large.npz", bench.scratch / "gensim" / "large.kv"
    with trainer(bench) as service:
        service.client.train("large", write_arrays(file, words, vectors), "import", alias=None)
    keyed = KeyedVectors(vectors.shape[1])
    keyed.add_vectors(words, vectors)
    keyed.fill_norms()
    saved.parent.mkdir()
    keyed.save(str(saved), separately=["vectors", "norms"])
    return words, service.data, saved


def _fastest_gensim(
    stack: ExitStack, saved: Path, threads: int, paths: list[str]
) -> tuple[Side, str]:
    modes = {
        "mapped, 1 BLAS thread": (1, True),
        "copied, 1 BLAS thread": (1, False),
        f"mapped, {threads} BLAS threads": (threads, True),
    }
    rates = {}
    for name, mode in modes.items():
        with servers.gensim(saved, *mode) as server:
            Side(server).answers(paths[:3])
            rates[name] = Side(server).ask(paths, 2).per_second
    best = max(rates, key=rates.__getitem__)
    return Side(stack.enter_context(servers.gensim(saved, *modes[best]))), best


def _rates(
    ours: Side, theirs: Side, mode: str, questions: Questions, seconds: int
) -> Iterator[Figure]:
    sides = ours, theirs
    idle = alternating(*(partial(side.ask, questions.lookups, seconds) for side in sides))
    yield _rate("Vector lookups", idle[0], idle[1])
    searches = {"Exact neighbours": questions.neighbours, "Exact analogies": questions.analogies}
    for work, paths in searches.items():
        answers = zip(*(side.answers(paths[:_CHECKED]) for side in sides), strict=True)
        note = f"; the same top 10 in {sum(a == b for a, b in answers)} of {_CHECKED}"
        loads = alternating(*(partial(side.ask, paths, seconds) for side in sides))
        yield _rate(work, loads[0], loads[1], f"{note}; gensim is {mode}")

    def busy(side: Side) -> float:
        with ThreadPoolExecutor() as threads:
            searching = threads.submit(side.ask, questions.neighbours, seconds)
            wait = side.ask(questions.lookups, seconds).p99_ms
            searching.result()
        return wait

    our_waits, their_waits = alternating(*(partial(busy, side) for side in sides))
    times = median(our_waits) / median(load.p99_ms for load in idle[0])
    work, note = "Lookups while searches run, p99", f"{times:.1f}× our p99 with no searches"
    yield Figure.of(work, PEER, our_waits, their_waits, "ms", note=note)


def _rate(work: str, ours: Sequence[Load], theirs: Sequence[Load], note: str = "") -> Figure:
    our_rates, their_rates = ([load.per_second for load in side] for side in (ours, theirs))
    our_middle, their_middle = (sorted(side)[len(side) // 2] for side in (ours, theirs))
    note = f"{our_middle}, against {their_middle}{note}"
    return Figure.of(work, PEER, our_rates, their_rates, "requests/s", True, note)


def _overload(ours: Side, paths: list[str], seconds: int) -> Figure:
    connections, server = 10 * Settings.model_fields["max_in_flight"].default, ours.server
    health, peaks = list[float](), list[float]()

    def flood() -> Load:
        peaks.append(0)
        with ThreadPoolExecutor() as threads:
            asking = threads.submit(ours.ask, paths, 2 * seconds, connections, shedding=True)
            while not asking.done():
                health.append(timed(lambda: server.client.get("/healthz").raise_for_status())[0])
                peaks[-1] = max(peaks[-1], server.process.memory_info().rss / 1e6)
                time.sleep(0.2)
        time.sleep(1)  # The server is still closing connections.
        return asking.result()

    floods, calms = alternating(flood, partial(ours.ask, paths, seconds))
    middle = sorted(floods)[len(floods) // 2]
    note = (
        f"{middle.refused:.0%} of {middle.per_second:,.0f} requests/s shed; /healthz within "
        f"{max(health):.2f} s; peak RSS {peaks[0]:.0f} MB in the first flood and "
        f"{peaks[-1]:.0f} MB in the last"
    )
    served, calm = ([a.per_second * (1 - a.refused) for a in side] for side in (floods, calms))
    work = f"Neighbours served at {connections:,} connections"
    return Figure.of(work, "ourselves at 16", served, calm, "requests/s", True, note)
