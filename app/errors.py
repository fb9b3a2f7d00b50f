"""Error replies, which all use OpenAI's format."""

from collections.abc import Mapping
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from wordkiln import errors
from wordkiln.core.specs.validation import invalid_fields
from wordkiln.errors import InvalidInput, WordkilnError


class BadRequest(WordkilnError):
    """The request is in a form that this service cannot take at all."""

    code = "bad_request"


class ClientGone(BadRequest):
    """The client closed its connection, so only the log will see this."""

    code = "client_gone"


class TooSlow(WordkilnError):
    """The client stopped sending its body."""

    code = "request_timeout"


class ErrorDetail(BaseModel):
    message: str = Field(description="The cause and the remedy.")
    type: str
    param: str | None = Field(description="The field to change.")
    code: str | None


class ErrorReply(BaseModel):
    error: ErrorDetail


_STATUSES: dict[type, tuple[int, str]] = {
    BadRequest: (400, "The request is malformed."),
    errors.Unauthorized: (401, "The key is missing or wrong."),
    errors.NotFound: (404, "There is no such model, version, word, file or job."),
    TooSlow: (408, "The body did not arrive in time."),
    errors.Conflict: (409, "The present state forbids it."),
    errors.TooLarge: (413, "The request or its reply is past a limit."),
    InvalidInput: (422, "A field is unknown or its value is bad."),
    errors.Overloaded: (429, "The service is overloaded. Wait for `Retry-After` seconds."),
    errors.Unavailable: (503, "The database, the store or the version cannot be used."),
}
_TYPES = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "2"},
}

ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorReply, "description": meaning} for status, meaning in _STATUSES.values()
}


def error_response(error: WordkilnError) -> Response:
    if isinstance(error, ClientGone):
        return _reply(499, error, None)  # As nginx logs it.
    status = next((_STATUSES[kind][0] for kind in type(error).__mro__ if kind in _STATUSES), 500)
    return _reply(status, error, _HEADERS.get(status))


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(WordkilnError)
    async def known_error(request: Request, error: WordkilnError) -> Response:
        return error_response(error)

    @app.exception_handler(RequestValidationError)
    async def invalid_request(request: Request, error: RequestValidationError) -> Response:
        # FastAPI starts each path with `body` or `query`.
        findings = [{**finding, "loc": finding["loc"][1:]} for finding in error.errors()[:100]]
        algorithm = error.body.get("algorithm") if isinstance(error.body, dict) else None
        return error_response(invalid_fields(findings, tag=algorithm))

    @app.exception_handler(HTTPException)
    async def refused_by_router(request: Request, error: HTTPException) -> Response:
        message = f"{error.detail}. /docs lists the routes and what they take."
        code = {404: "not_found", 405: "method_not_allowed"}.get(error.status_code, "bad_request")
        return _reply(error.status_code, WordkilnError(message, code=code), error.headers)


def _reply(status: int, error: WordkilnError, headers: Mapping[str, str] | None) -> Response:
    detail = {
        "message": _encodable(error.message),
        "type": "server_error" if status >= 500 else _TYPES.get(status, "invalid_request_error"),
        "param": error.param and _encodable(error.param),
        "code": error.code,
    }
    return Response(orjson.dumps({"error": detail}), status, headers, "application/json")


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
