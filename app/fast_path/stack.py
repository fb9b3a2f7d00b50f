"""The application's stack of middleware, which leaves out layers that slow each query."""

from typing import Any

from fastapi import FastAPI
from fastapi.middleware.asyncexitstack import AsyncExitStackMiddleware
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.types import ASGIApp


class LeanFastAPI(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """Wrap the router in the two layers that its routes need, and then in our middleware.

        FastAPI would add outer layers for server errors, telemetry and the body's size. `Observer`
        and `Admission` do that work.
        """
        handlers: Any = self.exception_handlers
        stack: ASGIApp = ExceptionMiddleware(AsyncExitStackMiddleware(self.router), handlers)
        for layer, arguments, keywords in reversed(self.user_middleware):
            stack = layer(stack, *arguments, **keywords)
        return stack
