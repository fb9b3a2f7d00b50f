"""Admission control, which rejects an API request early: by key, by load, then by body."""

from starlette.types import ASGIApp, Receive, Scope, Send

from app.access.keys import Keys
from app.errors import error_response
from app.middleware.capacity import Capacity, Claim
from app.scopes import ADMIN, API, UPLOADS, replaying, route_path
from wordkiln.core.queries.limits import LIMITS
from wordkiln.errors import WordkilnError
from wordkiln.service.settings import Settings

_METHODS_WITH_BODIES = frozenset({"POST", "PUT", "PATCH"})


class Admission:
    def __init__(self, app: ASGIApp, settings: Settings, keys: Keys) -> None:
        self._app = app
        self._settings = settings
        self._keys = keys
        self._capacity = Capacity(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = route_path(scope) if scope["type"] == "http" else ""
        if not path.startswith(API):
            await self._app(scope, receive, send)
            return
        claim = Claim(self._capacity, send)
        limits = LIMITS.set(self._settings)
        try:
            self._keys.check(scope, path)
            if path.endswith("/export") and path.count("/") == 4:
                claim.take_export_slot()
            # Admin calls take no slot: an operator must be able to act on an overloaded service.
            elif not path.startswith(ADMIN):
                claim.take_query_slot()
            if scope["method"] in _METHODS_WITH_BODIES and not path.startswith(UPLOADS):
                # These bodies are all JSON, whatever `curl -d` calls them.
                scope["headers"] = [(b"content-type", b"application/json"), *scope["headers"]]
                receive = replaying(await claim.read_body(scope, receive), receive)
            await self._app(scope, receive, claim.send)
            refusal = claim.refusal
        except WordkilnError as error:
            refusal = error_response(error)
        finally:
            claim.release()
            LIMITS.reset(limits)
        if refusal:
            await refusal(scope, receive, send)
