"""Middleware that assigns request ids, times and logs requests, and turns errors into replies."""

import logging
import re
import secrets
import time
from http import HTTPMethod
from itertools import count

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.errors import error_response
from app.scopes import ADMIN, header, route_path
from app.serving.metrics import Metrics
from wordkiln.errors import WordkilnError
from wordkiln.service.logs import log_context

log = logging.getLogger(__name__)

_USABLE_ID = re.compile(rb"[\w.:=+/-]{1,128}")
_METHODS = frozenset(HTTPMethod.__members__)
_SLOW_SECONDS = 1


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics
        self._ids = map(f"{secrets.token_hex(6)}-{{:x}}".format, count(1))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()
        given = header(scope, b"x-request-id")
        request_id = given.decode() if given and _USABLE_ID.fullmatch(given) else next(self._ids)
        status = 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        with log_context(request_id=request_id):
            try:
                await self._app(scope, receive, send_with_id)
            except Exception:
                log.exception("A request failed")
                if status:
                    raise  # Part of the reply has gone; only a broken connection can say so.
                message = f"The service failed. Its log has the cause under the id {request_id}."
                reply = error_response(WordkilnError(message, code="internal_error"))
                await reply(scope, receive, send_with_id)
            self._record(scope, status, time.perf_counter() - started, traced=bool(given))

    def _record(self, scope: Scope, status: int, seconds: float, *, traced: bool) -> None:
        # Labels come from fixed sets, so that no client can make new series.
        method = scope["method"] if scope["method"] in _METHODS else "other"
        admin = route_path(scope).startswith(ADMIN)
        route = scope["route"].path if "route" in scope else "none"
        if admin and route.startswith("/"):
            route = ADMIN + route.removeprefix(ADMIN)  # a nested route may not know its prefix
        self._metrics.observe_request(method, route, status, seconds)
        # A line costs as much as a lookup, so the everyday ones are logged only for debugging.
        notable = (
            traced
            or seconds > _SLOW_SECONDS
            or (status >= 400 and status != 429)
            or (method != "GET" and admin)
        )
        level = logging.INFO if notable else logging.DEBUG
        if log.isEnabledFor(level):
            # No header and no query string: they hold keys and users' text.
            fields = {"method": method, "path": scope["path"][:300], "status": status}
            log.log(level, "Answered", extra={**fields, "seconds": round(seconds, 6)})
