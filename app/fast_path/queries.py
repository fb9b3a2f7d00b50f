"""Answering a query without FastAPI's router, for a route of the form `(served, query)`."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Any, NamedTuple, get_origin, get_type_hints
from urllib.parse import unquote_plus

from fastapi import FastAPI, Request, Response
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel, ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from app.large_bodies.long_lists import CHUNK_BYTES
from app.large_bodies.queries import parse_in_chunks, parse_whole
from app.queries.served import open_served
from app.scopes import is_small, route_path
from wordkiln.core.specs.validation import invalid_fields
from wordkiln.errors import TooLarge

_MAX_PARAMETERS = 10_000


class _Route(NamedTuple):
    path: str
    endpoint: Callable[[Any, Any], Awaitable[Response]]
    model: type[BaseModel]
    repeatable: frozenset[str]


class FastQueries:
    def __init__(self, app: ASGIApp, service: FastAPI) -> None:
        self._app = app
        self._service = service
        self._routes = dict(_plain_routes(service))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route, ref = self._find(scope)
        if route is None or self._service.dependency_overrides:
            await self._app(scope, receive, send)
            return
        scope["route"], request = route, Request(scope, receive)
        if scope["method"] == "GET":
            given, parse = scope["query_string"], _parse_query
        else:
            given, parse = await request.body(), _parse_body
        if is_small(scope):
            parsed = parse(route, given)
        else:
            parsed = await self._service.state.pool.run(lambda: parse(route, given), receive)
        first = request if ref is None else await open_served(request, ref)
        response = await route.endpoint(first, parsed)
        await response(scope, receive, send)

    def _find(self, scope: Scope) -> tuple[_Route | None, str | None]:
        if scope["type"] != "http":
            return None, None
        match (path := route_path(scope)).split("/"):
            case ["", "v1", "models", ref, name]:
                return self._routes.get((scope["method"], f"/v1/models/{{ref}}/{name}")), ref
        return self._routes.get((scope["method"], path)), None


def _plain_routes(service: FastAPI) -> Iterator[tuple[tuple[str, str], _Route]]:
    """Yield the routes that take a query after `served` or `request`, and have no dependency."""
    for route in iter_route_contexts(service.routes):
        if getattr(route, "dependencies", True) or not (route.endpoint and route.path):
            continue
        hints = get_type_hints(route.endpoint)
        match list(hints):
            case [first, second, "return"]:
                model = hints[second]
            case _:
                continue
        is_query = isinstance(model, type) and issubclass(model, BaseModel)
        if is_query and first == ("served" if "{ref}" in route.path else "request"):
            fields = model.model_fields.items()
            lists = frozenset(
                name for name, field in fields if get_origin(field.annotation) is list
            )
            for method in route.methods or ():
                yield (
                    (method, route.path),
                    _Route(route.path, route.endpoint, model, lists),
                )


def _parse_body(route: _Route, body: bytes, /) -> Any:
    return (parse_in_chunks if len(body) > CHUNK_BYTES else parse_whole)(route.model, body)


def _parse_query(route: _Route, query_string: bytes, /) -> Any:
    try:
        return route.model.model_validate(_parameters(query_string, route))
    except ValidationError as error:
        raise invalid_fields(error.errors(include_url=False, include_input=False)) from None


def _parameters(query_string: bytes, route: _Route) -> dict[str, Any]:
    if query_string.count(b"&") >= _MAX_PARAMETERS:
        raise TooLarge(f"A query string takes {_MAX_PARAMETERS:,} values. POST the batch.")
    parameters: dict[str, Any] = {}
    for pair in filter(None, query_string.decode(errors="replace").split("&")):
        name, _, value = pair.partition("=")
        if "%" in value or "+" in value:
            value = unquote_plus(value)
        if name in route.repeatable:
            parameters.setdefault(name, []).append(value)
        else:
            parameters[name] = value
    return parameters
