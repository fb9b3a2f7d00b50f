"""From a kind's name to its class, and what users are told of a version."""

from functools import cache
from typing import Any

from wordkiln.core.kind import Kind
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import KindName, Manifest

_TOLD = {
    "kind",
    "algorithm",
    "dim",
    "vocab_size",
    "spec",
    "metrics",
    "parent",
    "pooling",
    "subwords",
}


@cache
def kind_named(name: KindName) -> type[Kind]:
    """A kind is imported only once it is needed."""
    match name:
        case "words":
            from wordkiln.words.model import Words

            return Words
        case "terms":
            from wordkiln.tfidf.model import Terms

            return Terms
        case "index":
            from wordkiln.search.model import Index

            return Index
        case "classifier":
            from wordkiln.classify.model import Classifier

            return Classifier


def kind_of(manifest: Manifest) -> type[Kind]:
    return kind_named(manifest.kind).variant(manifest)


def open_kind(version: StoredVersion) -> Kind:
    return kind_of(version.manifest)(version)


def describe(manifest: Manifest) -> dict[str, Any]:
    """It shares the manifest's own spec and metrics."""
    kind = kind_of(manifest)
    return {name: value for name, value in manifest if name in _TOLD} | {
        "created": int(manifest.created.timestamp()),
        "length": kind.length(manifest),
        "queries": [name.replace("_", "-") for name in [*kind.queries(), "compare"]],
        "exports": [*kind.exports, "wordkiln"],
        "evaluations": list(kind.evaluations),
    }
