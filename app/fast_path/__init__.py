"""Every place where the service relies on the internals of FastAPI, Starlette or uvicorn.

- `queries` is middleware that calls a query's route directly, since FastAPI's routing and argument
  handling cost several times what a lookup does. The outer middleware still runs, and a route that
  has a dependency of its own goes through FastAPI as usual.
- `stack` builds the stack of middleware without FastAPI's outer layers.
- `protocol` subclasses uvicorn's HTTP protocol, which is why uvicorn's upper version is pinned.
  It also sets the limits that uvicorn lacks. `transport` coalesces its small writes.
- `supervisor` subclasses uvicorn's supervisor of workers.

The `fast_path` benchmark measures the service with `queries` or `protocol` left out.
"""
