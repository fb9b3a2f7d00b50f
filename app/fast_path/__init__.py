"""All that the service does differently from plain FastAPI and uvicorn, for the sake of speed.

- `queries` is the innermost middleware. It calls a query's route itself, since FastAPI's routing
  and its handling of arguments cost several times what a lookup does. Other middleware still runs,
  and a route that has a dependency of its own goes through FastAPI as usual.
- `protocol` subclasses uvicorn's HTTP protocol, which is why uvicorn's upper version is pinned.

The `fast_path` benchmark measures the service with each of them left out.
"""
