"""Putting the service together."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from functools import cached_property
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from app import admin, console, health, openapi
from app.errors import ERROR_RESPONSES, handle_errors
from app.metrics import Metrics
from app.middleware.admission import Admission
from app.middleware.keys import Keys
from app.middleware.observer import Observer
from app.middleware.shortcut import Shortcut
from app.queries import compare, export, models, nearest, openai, similarity, texts, tfidf, vectors
from app.serving.catalog import Catalog
from app.serving.model_cache import ModelCache
from app.serving.pool import Pool
from app.serving.searcher import Searcher
from wordkiln.artifacts.backends import open_store
from wordkiln.db.database import open_database
from wordkiln.db.registry import Registry
from wordkiln.errors import Unavailable
from wordkiln.resources import available_cores
from wordkiln.settings import Settings
from wordkiln.vectors.warmup import warm_kernels

_QUERY_ROUTERS = [
    module.router
    for module in (models, vectors, similarity, nearest, texts, tfidf, compare, export, openai)
]


class Service(FastAPI):
    """FastAPI, with our middleware outside its own layers, which most queries never enter."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["app"] = self
        await (self._front if scope["type"] == "http" else super().__call__)(scope, receive, send)

    @cached_property
    def _front(self) -> ASGIApp:
        """Built from the inside out: a request meets the observer first."""
        settings: Settings = self.state.settings
        routes = (route for router in _QUERY_ROUTERS for route in router.routes)
        front: ASGIApp = Shortcut(super().__call__, routes)
        front = Admission(front, settings, self.state.keys)
        if settings.cors_origins:
            front = CORSMiddleware(
                front,
                allow_origins=settings.cors_origins,
                allow_methods=["*"],
                allow_headers=["*"],
                expose_headers=["X-Model-Version", "X-Request-ID", "Retry-After"],
            )
        return Observer(front, self.state.metrics)

    def openapi(self) -> dict[str, Any]:
        return openapi.complete(super().openapi(), read_key=bool(self.state.settings.read_key))


def create_app(settings: Settings | None = None) -> FastAPI:
    """The whole API, on a database that has been migrated."""
    settings = settings or Settings()
    app = Service(
        title="Wordkiln",
        version=version("wordkiln"),
        description=openapi.DESCRIPTION,
        lifespan=_serving,
        docs_url=None,  # the console has a page that loads nothing from other hosts
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    state = app.state
    state.settings = settings
    state.keys = Keys(settings.ensure_admin_key(), settings.read_key)
    state.database = open_database(settings)
    state.store = open_store(settings)
    state.metrics = Metrics(state.database)
    models = ModelCache(state.store, settings.memory_budget_bytes, state.metrics)
    state.catalog = Catalog(Registry(state.database), models)
    state.stopping = threading.Event()

    for router in (*_QUERY_ROUTERS, admin.router):
        app.include_router(router, responses=ERROR_RESPONSES)
    app.include_router(health.router)
    app.include_router(console.router)
    handle_errors(app)
    return app


@asynccontextmanager
async def _serving(app: FastAPI) -> AsyncIterator[None]:
    """The first request is taken once the kernels are compiled and the aliases loaded."""
    state = app.state
    with ExitStack() as stack:
        stack.enter_context(closing(state.database))
        state.pool = stack.enter_context(closing(Pool(max(2, available_cores()))))
        state.searcher = stack.enter_context(closing(Searcher()))
        await asyncio.to_thread(state.store.scratch.clear_abandoned)
        await asyncio.to_thread(warm_kernels)
        with suppress(Unavailable):  # start unready, and keep trying
            await state.catalog.refresh()
        watching = asyncio.create_task(state.catalog.watch())
        try:
            yield
        finally:
            watching.cancel()
            await asyncio.wait([watching])
