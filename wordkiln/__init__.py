"""Vectors, search and classifiers from your own text.

`train` makes a model in this process, `encoder` loads a pretrained one, and `load` opens a saved
one. `Client` talks to a server.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wordkiln import errors as errors
    from wordkiln.classify.results import *  # noqa: F403
    from wordkiln.client import Client as Client
    from wordkiln.client import RemoteModel as RemoteModel
    from wordkiln.model import *  # noqa: F403
    from wordkiln.search.results import *  # noqa: F403
    from wordkiln.text.results import *  # noqa: F403
    from wordkiln.tfidf.results import *  # noqa: F403
    from wordkiln.vectors.results import *  # noqa: F403
    from wordkiln.words.results import *  # noqa: F403

    __version__: str

_CLIENT_NAMES = ("Client", "RemoteModel")
_FUNCTIONS = ("encoder", "load", "train")
_SUBMODULES = ("client", "errors", "langchain", "model", "sklearn")


def _exports() -> dict[str, Any]:
    from wordkiln import model
    from wordkiln.classify import results as classify
    from wordkiln.search import results as search
    from wordkiln.text import results as text
    from wordkiln.tfidf import results as tfidf
    from wordkiln.vectors import results as vectors
    from wordkiln.words import results as words

    modules = model, classify, search, text, tfidf, vectors, words
    return {name: getattr(module, name) for module in modules for name in module.__all__}


def __getattr__(name: str) -> Any:
    # Every process imports this package, and few of them need httpx or NumPy.
    if name in _CLIENT_NAMES:
        return getattr(import_module("wordkiln.client"), name)
    if name in _SUBMODULES:
        return import_module(f"{__name__}.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name == "__all__":
        return [*_CLIENT_NAMES, "errors", *_exports()]
    if (name[:1].isupper() or name in _FUNCTIONS) and name in (exports := _exports()):
        globals().update(exports)
        return exports[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), "__version__"]
