"""Word vectors from your own text: `Client` talks to a server, `load` opens a stored version."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wordkiln.client import Client
    from wordkiln.model import Model, load

__all__ = ["Client", "Model", "load"]

_HOMES = {"Client": "wordkiln.client", "Model": "wordkiln.model", "load": "wordkiln.model"}


def __getattr__(name: str) -> Any:
    # Every process imports this package, and few of them need httpx or Numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'wordkiln' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
