"""Pydantic's errors as messages for users, the same in Python, over HTTP and in the shell."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from wordkiln.errors import InvalidInput

Finding = Mapping[str, Any]

_FIELDS_SHOWN = 3
# Pydantic puts the name of a union's member in the path. No field is named like one.
_FIELD_NAME = re.compile(r"(?!(?:str|int|float|bool|none)$)[a-z_][a-z0-9_]*")
_EXAMPLE_NAMES = {"model": "wiki-zh", "alias": "staging", "base": "wiki@3", "align_to": "wiki@3"}
_ARCHITECTURES = {"cbow": "cbow", "skipgram": "skipgram", "skip-gram": "skipgram"}
_IN_PARAMS = {"dim", "window", "min_count", "epochs", "threads", "seed", "architecture", "negative"}
_GENSIM_NAMES = {
    "vector_size": "dim",
    "size": "dim",
    "workers": "threads",
    "sg": "architecture",
    "hs": "loss",
}


def invalid_fields(findings: Sequence[Finding], *, tag: object = None) -> InvalidInput:
    """Return an error with a sentence for each wrong field. `tag` is the job's algorithm."""
    reasons: dict[str, list[str]] = {}
    for finding in findings[:100]:
        field = _field(finding, tag)
        reasons.setdefault(field, []).append(_reason(finding, field))
    # Of a union's members, the one that got furthest into the value is the one that was meant.
    fields = [
        field
        for field in reasons
        if not any(other.startswith((f"{field}.", f"{field}[")) for other in reasons)
    ][:_FIELDS_SHOWN]
    sentences = (f"{field}{field and ': '}{_any_of(reasons[field])}." for field in fields)
    return InvalidInput(" ".join(sentences), param=fields[0] or None)


def shifted(error: ValidationError, first: int) -> list[Finding]:
    """Return the errors in a chunk of a list, renumbered for a chunk that starts at `first`."""
    findings: list[Any] = error.errors(include_url=False, include_input=False)[:100]
    for finding in findings:
        place = list(finding["loc"])
        if indexes := [at for at, part in enumerate(place) if isinstance(part, int)]:
            place[indexes[0]] += first
        finding["loc"] = place
    return findings


def _field(finding: Finding, tag: object) -> str:
    if finding["type"] == "json_invalid":
        return ""
    if finding["type"].startswith("union_tag"):
        return str(finding["ctx"]["discriminator"]).strip("'")
    place = list(finding["loc"])
    if place[:1] == [tag]:
        del place[0]
    unknown = [place.pop()] if finding["type"] == "extra_forbidden" else []
    parts = [part for part in place if isinstance(part, int) or _FIELD_NAME.fullmatch(part)]
    steps = (f"[{part}]" if isinstance(part, int) else f".{part[:100]}" for part in parts + unknown)
    return "".join(steps).removeprefix(".")


def _reason(finding: Finding, field: str) -> str:
    context = finding.get("ctx", {})
    match finding["type"]:
        case "json_invalid":
            return f"The body is not valid JSON: {context['error']}"
        case "extra_forbidden":
            return f"There is no such field; {_instead_of(field)}"
        case "missing" if not field:
            return "A JSON body is required"
        case "union_tag_not_found":
            return "Field required"
        case "union_tag_invalid" if name := _ARCHITECTURES.get(context["tag"].lower()):
            return f"{name} is an architecture of word2vec; choose that, with architecture={name}"
        case "union_tag_invalid":
            return f"Input should be one of {context['expected_tags']}"
        case "string_pattern_mismatch" if field in _EXAMPLE_NAMES:
            allowed = "A-Z, a-z, 0-9, dots, dashes and underscores"
            return f"This is not a name; use {allowed}, as in {_EXAMPLE_NAMES[field]}"
        case "model_type" | "model_attributes_type" | "dict_type":
            return "Input should be an object with named fields"
    return str(finding["msg"]).removeprefix("Value error, ").rstrip(".")[:500]


def _instead_of(field: str) -> str:
    name = field.removeprefix("params.")
    if name in _GENSIM_NAMES or field in _IN_PARAMS:
        return f"set params.{_GENSIM_NAMES.get(name, name)}"
    return "check its spelling, or leave it out"


def _any_of(reasons: list[str]) -> str:
    first, *others = dict.fromkeys(reasons)
    return ", or ".join([first, *(other.removeprefix("Input should be ") for other in others)])
