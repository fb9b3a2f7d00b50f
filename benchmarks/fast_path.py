"""What each part of `app/fast_path` is worth: vector lookups a second, with and without it.

One process serves 20,000 GloVe vectors to one wrk thread with 16 connections, on the same cores.
Each figure is the median of three alternating runs of three seconds.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median
from urllib.parse import quote

from fastapi import FastAPI

from app.fast_path.queries import FastQueries
from app.process import create_worker
from benchmarks import servers
from benchmarks.harness import Bench, Figure
from benchmarks.jobs import trainer
from benchmarks.wrk import load

_OUR_PROTOCOL = "app.fast_path.protocol:Protocol"
_VARIANTS = {
    "Both": ("app.process:create_worker", _OUR_PROTOCOL),
    "FastAPI's own routing": ("benchmarks.fast_path:without_fast_queries", _OUR_PROTOCOL),
    "uvicorn's own protocol": ("app.process:create_worker", "httptools"),
}


def without_fast_queries() -> FastAPI:
    app = create_worker()
    app.user_middleware = [each for each in app.user_middleware if each.cls is not FastQueries]  # type: ignore[comparison-overlap]
    return app


def run(bench: Bench) -> Iterator[Figure]:
    with trainer(bench) as service:
        job = service.client.train("glove", bench.corpus("glove-20k-100d.txt"), "import")
        words = list(service.client.model(job.ref))
    paths = [f"/v1/models/glove/vectors?word={quote(word, safe='')}" for word in words]
    with ExitStack() as stack:
        urls = [
            stack.enter_context(servers.variant(service.data, *variant)).url
            for variant in _VARIANTS.values()
        ]
        rounds = [
            [load(url, paths, 1 if bench.lines else 3).per_second for url in urls] for _ in range(3)
        ]
    both, *others = map(median, zip(*rounds, strict=True))
    for peer, rate in zip(list(_VARIANTS)[1:], others, strict=True):
        yield Figure(
            "Vector lookups",
            f"Ourselves with {peer}",
            both,
            rate,
            "requests/s",
            higher_is_better=True,
        )
