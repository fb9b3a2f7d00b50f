"""All that the service does differently from plain FastAPI and uvicorn, for the sake of speed.

- `queries` is the innermost middleware. It calls a query's route itself, since FastAPI's routing
  and its handling of arguments cost several times what a lookup does. Other middleware still runs,
  and a route that has a dependency of its own goes through FastAPI as usual.
- `parsing` reads a large body for it a piece at a time, where FastAPI would hold up the event loop.
- `protocol` subclasses uvicorn's HTTP protocol, which is why uvicorn's upper version is pinned.
  It also sets the limits that uvicorn lacks. `transport` joins its small writes.

The `fast_path` benchmark measures the service with `queries` or `protocol` left out.
"""
