"""Serving the OpenAPI document, and adding the parts that describe middleware."""

from threading import Lock
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response

from app.scopes import ADMIN, API
from wordkiln.service.settings import Settings

DESCRIPTION = """\
Train word vectors, search indexes and classifiers on your own text, and query them.

A **ref** names a version: `wiki@3`, `wiki@staging` (an alias), or `wiki`, which means `wiki@live`.
A `GET` answers one question, and a `POST` to the same path answers a batch.
"""

_SCHEMES = {
    "adminKey": {"type": "http", "scheme": "bearer", "description": "WORDKILN_ADMIN_KEY"},
    "readKey": {"type": "http", "scheme": "bearer", "description": "WORDKILN_READ_KEY"},
}
_VERSION_HEADER = {
    "X-Model-Version": {"description": "The version that answered.", "schema": {"type": "string"}}
}
_JOB_EVENT = {
    "type": "object",
    "required": ["data"],
    "properties": {
        "data": {
            "type": "string",
            "contentMediaType": "application/json",
            "contentSchema": {"$ref": "#/components/schemas/JobRecord"},
        }
    },
}
_BUILDING = Lock()

router = APIRouter(include_in_schema=False)


@router.api_route("/openapi.json", methods=["GET", "HEAD"])
def openapi_document(request: Request) -> Response:
    """Serve the document from a thread, since building it the first time takes a second."""
    with _BUILDING:
        document = request.app.openapi()
        if root := request.scope.get("root_path", "").rstrip("/"):
            document = document | {"servers": [{"url": root}]}
        return Response(orjson.dumps(document), media_type="application/json")


def complete(document: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """Add each route's keys and version header to the document, and mark errors as JSON."""
    document["components"]["securitySchemes"] = _SCHEMES
    for path, operations in document["paths"].items():
        for operation in operations.values():
            for status, reply in operation["responses"].items():
                if int(status) >= 400:  # FastAPI gives them the media type of the route's success
                    [content] = reply["content"].values()
                    reply["content"] = {"application/json": content}
                elif "text/event-stream" in reply.get("content", ()):
                    reply["content"]["text/event-stream"] = {"schema": _JOB_EVENT}
            if path.startswith(ADMIN):
                operation["security"] = [{"adminKey": []}]
            elif path.startswith(API):
                # An empty requirement says that the key is optional.
                reader: dict[str, list[str]] = {"readKey": []} if settings.read_key else {}
                operation["security"] = [reader, {"adminKey": []}]
                if operation["operationId"] != "list_models":
                    operation["responses"]["200"]["headers"] = _VERSION_HEADER
    return document
