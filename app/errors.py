"""Every fault leaves the service in one shape, OpenAI's."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from wordkiln import errors
from wordkiln.errors import InvalidInput, WordkilnError


class BadRequest(WordkilnError):
    """The request is in a form that this service cannot take at all."""

    code = "bad_request"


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
_FAULTS_SHOWN = 3

ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorReply, "description": meaning} for status, meaning in _STATUSES.values()
}


def error_response(error: WordkilnError) -> Response:
    status = next((_STATUSES[kind][0] for kind in type(error).__mro__ if kind in _STATUSES), 500)
    return _reply(status, error, _HEADERS.get(status))


def invalid_fields(faults: Sequence[Mapping[str, Any]]) -> InvalidInput:
    """Pydantic's findings as one sentence each. The values sent are never echoed."""
    shown = [(_field(fault), _reason(fault)) for fault in faults[:_FAULTS_SHOWN]]
    message = " ".join(f"{field}: {reason}." if field else f"{reason}." for field, reason in shown)
    return InvalidInput(message, param=shown[0][0] or None)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(WordkilnError)
    async def known_fault(request: Request, error: WordkilnError) -> Response:
        return error_response(error)

    @app.exception_handler(Exception)
    async def unknown_fault(request: Request, error: Exception) -> Response:
        raise error  # to the observer, which answers with the request's id

    @app.exception_handler(RequestValidationError)
    async def invalid_request(request: Request, error: RequestValidationError) -> Response:
        faults = [_within_part(fault, error.body) for fault in error.errors()[:_FAULTS_SHOWN]]
        return error_response(invalid_fields(faults))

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


def _within_part(fault: Mapping[str, Any], body: Any) -> Mapping[str, Any]:
    """FastAPI's places start with `body` or `query`, and a job's go on with its algorithm."""
    place = list(fault["loc"][1:])
    if isinstance(body, dict) and place and place[0] == body.get("algorithm"):
        del place[0]
    return {**fault, "loc": place}


def _field(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return ""
    if fault["type"].startswith("union_tag"):
        return str(fault["ctx"]["discriminator"]).strip("'")
    # The members of a union are tagged in angle brackets, and are no part of the path.
    parts = [part for part in fault["loc"] if not str(part).startswith("<")]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:100]}" for part in parts)
    return path.removeprefix(".")


def _reason(fault: Mapping[str, Any]) -> str:
    match fault["type"]:
        case "json_invalid":
            return f"The body is not valid JSON: {fault['ctx']['error']}"
        case "extra_forbidden":
            return "There is no such field; /docs lists the fields"
        case "missing" if not fault["loc"]:
            return "A JSON body is required"
        case "union_tag_not_found":
            return "Field required"
    return str(fault["msg"]).removeprefix("Value error, ").rstrip(".")[:500]
