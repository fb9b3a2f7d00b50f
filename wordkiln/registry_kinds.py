"""From a kind's name to its class, and what users are told of a version."""

from functools import cache
from importlib import import_module
from typing import Any

from wordkiln.artifacts.folder import StoredVersion
from wordkiln.artifacts.manifest import KindName, Manifest
from wordkiln.models.base import Kind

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
    kind: type[Kind] = getattr(import_module(f"{__package__}.{name}"), name.capitalize())
    return kind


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
