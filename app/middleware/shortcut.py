"""Finds a query's route by one dictionary look-up. The router would take longer than the answer."""

from collections.abc import Iterable

from fastapi import Request
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from app.middleware.scopes import route_path
from app.queries.route import MODELS, QueryRoute

_UNDER_MODEL = f"{MODELS}/{{ref}}/"


class Shortcut:
    def __init__(self, app: ASGIApp, routes: Iterable[BaseRoute]) -> None:
        self._app = app
        self._routes = {
            (method, route.path.removeprefix(_UNDER_MODEL)): route
            for route in routes
            if isinstance(route, QueryRoute) and route.path.startswith(_UNDER_MODEL)
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        match route_path(scope).split("/"):
            case ["", "v1", "models", ref, name] if (scope["method"], name) in self._routes:
                route = scope["route"] = self._routes[scope["method"], name]
                scope["path_params"] = {"ref": ref}
                response = await route.answer(Request(scope, receive))
                await response(scope, receive, send)
            case _:
                await self._app(scope, receive, send)
