"""Validating and storing the long lists of a job, without ever parsing one whole.

The API checks each item and the number of items. The trainer makes the checks that need a whole
list: a vocabulary's repeated terms and column numbers, and whether a list equals its base's.
"""

import asyncio
from typing import Annotated, Any

import orjson
from fastapi import Depends, Request
from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from app.large_bodies.long_lists import LongList, list_fields, measure, split_long_lists
from app.scopes import ADMIN, replaying, route_path
from wordkiln.core.specs.job import Job
from wordkiln.core.specs.validation import invalid_fields, shifted
from wordkiln.errors import InvalidInput
from wordkiln.registry import JOB_SPEC, JobSpec
from wordkiln.service.db.submissions import canonical_json

_LIST_FIELDS = list_fields(JobSpec)
_MAX_UNSPLIT_BYTES = 2**13
# No request has nearly this many fields, apart from a vocabulary's terms. Pydantic would build a
# validation error for each unknown one.
_MAX_FIELDS = 1000


class ExtractLongLists:
    """Middleware that takes the long lists out of an admin request before FastAPI parses it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = route_path(scope) if scope.get("body_bytes", 0) > _MAX_UNSPLIT_BYTES else ""
        # A write's records have fields of their own, and its request checks its own size.
        if path.startswith(ADMIN) and not path.endswith("/documents"):
            body, is_job = await Request(scope, receive).body(), path.endswith("/jobs")
            rest, scope["long_lists"] = await asyncio.to_thread(_extract, body, is_job)
            receive = replaying(rest, receive)
        await self._app(scope, receive, send)


async def _long_lists(request: Request) -> list[LongList]:
    return list(request.scope.get("long_lists", ()))


LongLists = Annotated[list[LongList], Depends(_long_lists)]


def restore_long_lists(job: Job, lists: list[LongList]) -> tuple[Job, bytes]:
    """Validate the long lists. Return the job with all its files, and its whole spec as JSON."""
    sample, fragments, files = job, {}, list[str]()
    for each in lists:
        given, texts, first = sample.as_given(), [], 0
        for items in each.parse(_parse):
            sample = _validate_chunk(given, each.path, list(items), first)
            texts.append(orjson.dumps(items)[1:-1])
            first += len(items)
            files += items if each.path == "files" else ()
        fragments[each.path] = orjson.Fragment(b",".join(texts).join(each.brackets))
    spec = sample.as_given()
    for path, fragment in fragments.items():
        parent, name = _locate(spec, path)
        parent[name] = fragment
    return job.model_copy(update={"files": files} if files else {}), canonical_json(spec)


def _extract(body: bytes, is_job: bool) -> tuple[bytes, list[LongList]]:
    rest, lists = split_long_lists(body, _LIST_FIELDS if is_job else {})
    fields = _parse(rest)
    containers = measure(rest, 0, len(rest)).containers
    if containers > _MAX_FIELDS + _count_terms(fields):
        raise InvalidInput("The body has far too many fields. /docs shows what this route takes.")
    for each in lists:
        each.check_length(_LIST_FIELDS[each.path].max_items)
        if each.path != "files":  # `files` is required, so its first chunk stays.
            parent, name = _locate(fields, each.path)
            del parent[name]
    return orjson.dumps(fields), lists


def _count_terms(fields: Any) -> int:
    """Count the keys of the objects that are given in place of lists."""
    count = 0
    for path in (path for path, field in _LIST_FIELDS.items() if field.takes_object):
        value = fields
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        count += len(value) if isinstance(value, dict) else 0
    return count


def _validate_chunk(given: dict[str, Any], path: str, items: list[Any], first: int) -> Job:
    parent, name = _locate(given, path)
    parent[name] = items
    try:
        return JOB_SPEC.validate_python(given)
    except ValidationError as error:
        raise invalid_fields(shifted(error, first), tag=given["algorithm"]) from None


def _locate(fields: dict[str, Any], path: str) -> tuple[dict[str, Any], str]:
    """Return the object that holds the field at a dotted path, and the field's name."""
    *parents, name = path.split(".")
    for parent in parents:
        fields = fields.setdefault(parent, {})
    return fields, name


def _parse(text: bytes, first: int = 0) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InvalidInput(f"The body is not valid JSON: {error.msg}.") from None
