"""How a query route is called.

FastAPI documents these routes, but its general machinery for arguments costs several times what a
lookup does. A query route has a simpler form, `async def route(served, asked)`, where `asked` is
one Pydantic model for its query string or its JSON body.
"""

from collections.abc import Callable, Coroutine
from typing import Any, get_origin, get_type_hints
from urllib.parse import unquote_plus

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from app.errors import invalid_fields
from app.queries.served import open_served
from wordkiln.errors import TooLarge, UnknownWord
from wordkiln.settings import Settings

MODELS = "/v1/models"

_MAX_PARAMETERS = 10_000


class QueryRoute(APIRoute):
    """The first argument is a `Served`, or the `Request` if the path names no version."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, endpoint, **options)
        self._asked: type[BaseModel] = get_type_hints(endpoint)["asked"]
        self._repeatable = {
            name
            for name, field in self._asked.model_fields.items()
            if get_origin(field.annotation) is list
        }

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.answer

    async def answer(self, request: Request) -> Response:
        scope = request.scope
        # The validators in `fields` take their limits from the context.
        settings: Settings = scope["app"].state.settings
        try:
            if scope["method"] == "GET":
                parameters = self._parameters(scope["query_string"])
                asked = self._asked.model_validate(parameters, context=settings)
            else:
                body = await request.body()
                asked = self._asked.model_validate_json(body, strict=True, context=settings)
        except ValidationError as error:
            raise invalid_fields(error.errors(include_url=False, include_input=False)) from None
        ref = scope["path_params"].get("ref")
        first = request if ref is None else await open_served(request, ref)
        try:
            response: Response = await self.endpoint(first, asked)
        except UnknownWord as error:
            if "word" in self._asked.model_fields:
                error.param = "word"  # the library names a batch's field
            raise
        return response

    def _parameters(self, query_string: bytes) -> dict[str, Any]:
        if query_string.count(b"&") >= _MAX_PARAMETERS:
            raise TooLarge(f"A query string takes {_MAX_PARAMETERS:,} values. POST the batch.")
        parameters: dict[str, Any] = {}
        for pair in filter(None, query_string.decode(errors="replace").split("&")):
            name, _, value = pair.partition("=")
            if name in self._repeatable:
                parameters.setdefault(name, []).append(unquote_plus(value))
            else:
                parameters[name] = unquote_plus(value)
        return parameters


def query_router(tag: str) -> APIRouter:
    """A router for queries on one version."""
    return APIRouter(prefix=f"{MODELS}/{{ref}}", tags=[tag], route_class=QueryRoute)
