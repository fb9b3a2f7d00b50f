"""Vectors, search and classifiers from your own text.

`train` makes a model in this process, `load` opens a saved one, and `Client` talks to a server.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wordkiln import errors as errors
    from wordkiln.client import Client as Client
    from wordkiln.client import RemoteModel as RemoteModel
    from wordkiln.jobs.local import train as train
    from wordkiln.model import Model as Model
    from wordkiln.model import load as load
    from wordkiln.results import *  # noqa: F403

    __version__: str

_HOMES = {
    "Client": "wordkiln.client",
    "RemoteModel": "wordkiln.client",
    "Model": "wordkiln.model",
    "load": "wordkiln.model",
    "train": "wordkiln.jobs.local",
}
_MODULES = ("client", "errors", "model", "results", "sklearn")


def __getattr__(name: str) -> Any:
    # Every process imports this package, and few of them need httpx or Numba.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name == "__all__":
        return [*_HOMES, "errors", *__getattr__("results").__all__]
    if name[:1].isupper() and name in (results := __getattr__("results")).__all__:
        return getattr(results, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), "__version__"]
