"""The router of every query. It makes a route from each request class that the registry lists."""

import inspect
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from app.access.keys import admin_key_required
from app.queries import cohere, models, openai, versions
from app.queries.encoding import NPY_REPLY
from app.queries.schemas import MODELS, reply_schema
from app.queries.served import Served, is_admin, served_like
from wordkiln.core.queries.request import Request, SingleRequest
from wordkiln.errors import UnknownWord
from wordkiln.registry import QUERY_ROUTES

router = APIRouter()


def _add_route(request: type[Request[Any]], name: str, tag: str) -> None:
    is_single = issubclass(request, SingleRequest)
    quotes_rows = request.without_rows is not Request.without_rows

    async def endpoint(served: Served, query: Any) -> Response:
        if quotes_rows and not is_admin(served.request) and not (query := query.without_rows()):
            raise admin_key_required("Reading training rows")
        try:
            if is_single:
                return await served.answer(query.as_batch(), query)
            if query.has_matrix and served.wants_npy:
                return await served.answer_as_matrix(query)
            return await served.answer(query)
        except UnknownWord as error:
            error.param = query.unknown_word_param(served.kind) or error.param
            raise

    endpoint.__annotations__ |= {
        "served": Annotated[Served, served_like(request.example_model)],
        "query": Annotated[request, Query()] if request.verb == "GET" else request,
    }
    router.add_api_route(
        f"{MODELS}/{{ref}}{request.path()}",
        endpoint,
        methods=[request.verb],
        name=name,
        tags=[tag],
        description=inspect.getdoc(request),
        response_model=reply_schema(f"{name.title().replace('_', '')}Reply", request),
        responses=NPY_REPLY if request.has_matrix else None,
    )


router.include_router(models.router)
for _tag, _requests in QUERY_ROUTES.items():
    _with_get = {request.name for request in _requests if request.verb == "GET"}
    for _request in _requests:
        _is_batch_form = _request.verb == "POST" and _request.name in _with_get
        _add_route(_request, _request.name + "_batch" * _is_batch_form, _tag)
for _module in (versions, openai, cohere):
    router.include_router(_module.router)
