"""Refuses a request to the API as early as it can: by its key, by the load, then by its body."""

from starlette.types import ASGIApp, Receive, Scope, Send

from app.errors import error_response
from app.middleware.bodies import Bodies
from app.middleware.keys import Keys
from app.middleware.scopes import ADMIN, API, UPLOADS, replaying, route_path
from wordkiln.errors import Overloaded, WordkilnError
from wordkiln.queries.limits import LIMITS
from wordkiln.settings import Settings

_METHODS_WITH_BODIES = frozenset({"POST", "PUT", "PATCH"})


class Admission:
    def __init__(self, app: ASGIApp, settings: Settings, keys: Keys) -> None:
        self._app = app
        self._settings = settings
        self._keys = keys
        self._bodies = Bodies(settings)
        self._places = settings.max_in_flight

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = route_path(scope) if scope["type"] == "http" else ""
        if not path.startswith(API):
            await self._app(scope, receive, send)
            return
        # Admin calls take no place: an operator must be able to act on an overloaded service.
        places = 0 if path.startswith(ADMIN) else 1
        self._places -= places
        limits = LIMITS.set(self._settings)
        try:
            self._keys.check(scope, path)
            if places and self._places < 0:
                raise Overloaded("Too many requests are under way. Try again in a second.")
            if scope["method"] in _METHODS_WITH_BODIES and not path.startswith(UPLOADS):
                # These bodies are all JSON, whatever `curl -d` calls them.
                scope["headers"] = [(b"content-type", b"application/json"), *scope["headers"]]
                async with self._bodies.holding(scope, receive) as body:
                    scope["body_bytes"] = len(body)
                    await self._app(scope, replaying(body, receive), send)
            else:
                await self._app(scope, receive, send)
        except WordkilnError as error:
            await error_response(error)(scope, receive, send)
        finally:
            self._places += places
            LIMITS.reset(limits)
