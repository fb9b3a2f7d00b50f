"""Assembling the API from its routers and middleware."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any, cast

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from starlette.datastructures import State

from app import admin, console, health, openapi
from app.access.keys import Keys
from app.errors import ERROR_RESPONSES, handle_errors
from app.fast_path.queries import FastQueries
from app.fast_path.stack import LeanFastAPI
from app.large_bodies.jobs import ExtractLongLists
from app.middleware.admission import Admission
from app.middleware.bodies import check_shape
from app.middleware.observer import Observer
from app.queries import routes
from app.serving.catalog import Catalog
from app.serving.merger import Merger
from app.serving.metrics import Metrics
from app.serving.model_cache import ModelCache
from app.serving.pool import Pool
from app.serving.searcher import Searcher
from app.serving.writer import Writer
from wordkiln.errors import Unavailable
from wordkiln.jit.ahead import expect
from wordkiln.runtime.resources import available_cores
from wordkiln.service.db.database import open_database
from wordkiln.service.db.registry import Registry
from wordkiln.service.settings import Settings
from wordkiln.service.stores import open_store
from wordkiln.text.folding import normalized_length
from wordkiln.words.warmup import warm_kernels

# A query is stopped once it has run for this many times the limit on its cost estimate.
_TIMES_THE_BUDGET = 4
_WARM_SECONDS = 3

log = logging.getLogger(__name__)


class Service(LeanFastAPI):
    def openapi(self) -> dict[str, Any]:
        return openapi.complete(super().openapi(), self.state.settings)


def create_app(settings: Settings | None = None) -> FastAPI:
    """Return the whole API. The database must have been migrated."""
    settings = settings or Settings()
    app = Service(
        title="Wordkiln",
        version=version("wordkiln"),
        description=openapi.DESCRIPTION,
        lifespan=_serving,
        openapi_url=None,  # FastAPI's own route builds the document on the event loop
        docs_url=None,  # the console has a page that loads nothing from other hosts
        redoc_url=None,
        redirect_slashes=False,  # a redirect can turn deleting an alias into deleting its model
        # Asking whether OpenTelemetry is set up would take a tenth of each lookup.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        generate_unique_id_function=lambda route: route.name,
    )
    # Each query reads the state several times, and Starlette's own class does that in Python.
    state = app.state = cast(State, SimpleNamespace())
    state.settings = settings
    state.keys = Keys(settings)
    state.database = open_database(settings)
    state.store = open_store(settings)
    state.metrics = Metrics(state.database)
    cache = ModelCache(state.database, state.store, settings.memory_budget_bytes, state.metrics)
    state.catalog = Catalog(Registry(state.database), cache)
    state.stopping = threading.Event()
    state.on_warm = state.on_started = lambda: None

    for feature in (routes, admin):
        app.include_router(feature.router, responses=ERROR_RESPONSES)
    app.include_router(health.router)
    app.include_router(openapi.router)
    app.include_router(console.router)
    handle_errors(app)
    _add_middleware(app, settings)
    return app


def _add_middleware(app: FastAPI, settings: Settings) -> None:
    """Add the middleware from the innermost out, so that a request meets `Observer` first."""
    app.add_middleware(ExtractLongLists)
    app.add_middleware(FastQueries, service=app)
    app.add_middleware(Admission, settings=settings, keys=app.state.keys)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["X-Model-Version", "X-Request-ID", "Retry-After"],
        )
    app.add_middleware(Observer, metrics=app.state.metrics)


def warm_all() -> None:
    expect("serving")
    check_shape(b"[]", 1)
    normalized_length("")
    warm_kernels()


@asynccontextmanager
async def _serving(app: FastAPI) -> AsyncIterator[None]:
    """Load the kernels and the aliased versions before the first request, unless that compiles."""
    state = app.state
    with ExitStack() as stack:
        stack.enter_context(closing(state.database))
        pool = Pool(max(2, available_cores()), _TIMES_THE_BUDGET * state.settings.max_query_seconds)
        state.pool = stack.enter_context(closing(pool))
        state.searcher = stack.enter_context(closing(Searcher()))
        state.parallel_searcher = stack.enter_context(closing(Searcher(available_cores())))
        await asyncio.to_thread(state.store.scratch.clear_abandoned)
        warming = asyncio.create_task(asyncio.to_thread(warm_all))
        if (await asyncio.wait([warming], timeout=_WARM_SECONDS))[0]:
            warming.result()
            state.on_warm()
            with suppress(Unavailable):  # start unready, and keep trying
                await state.catalog.refresh()
        else:
            log.info("compiling kernels; queries wait for them, and all else is answered")
            warming.add_done_callback(lambda _: state.on_warm())
        merger = Merger(state.database, state.store, state.catalog)
        state.writer = Writer(state.database, state.catalog, merger)
        pruning = merger.prune(state.settings.write_retention_seconds)
        tasks = [asyncio.create_task(work) for work in (state.catalog.watch(), pruning)]
        warming.add_done_callback(lambda _: state.on_started())
        try:
            yield
        finally:
            await state.writer.close()
            await merger.close()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
