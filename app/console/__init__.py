"""The web console at `/` and the API reference at `/docs`."""

from app.console.routes import router

__all__ = ["router"]
