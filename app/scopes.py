"""Reading an ASGI request."""

from starlette.types import Message, Receive, Scope

API = ("/v1/", "/v2/")  # Cohere's newer client reranks under /v2.
ADMIN = "/v1/admin"
TABLES = "/v1/admin/tables/"
UPLOADS = ("/v1/admin/files/", TABLES)


def header(scope: Scope, name: bytes) -> bytes:
    """The value of a header, given in lower case; empty if it is absent."""
    for key, value in scope["headers"]:
        if key == name:
            return bytes(value)
    return b""


def route_path(scope: Scope) -> str:
    """The path as the router will see it, without the prefix of a proxy."""
    path: str = scope["path"]
    root = scope.get("root_path")
    return path.removeprefix(root) if root and path.startswith(f"{root}/") else path


def is_small(scope: Scope) -> bool:
    """Whether the request is short enough to be parsed and measured on the event loop."""
    return len(scope["query_string"]) <= 2**12 and scope.get("body_bytes", 0) <= 2**15


def replaying(body: bytes, receive: Receive) -> Receive:
    """Return an ASGI `receive` that yields `body` first, and then delegates to `receive`."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
