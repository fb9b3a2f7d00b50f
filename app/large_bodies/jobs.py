"""The long lists of a job, which are checked and stored without ever being parsed whole.

The API checks each item and their number. Whether a vocabulary repeats a term far apart or numbers
its columns well, and whether a list is its base's, is left for the trainer to refuse.
"""

import asyncio
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import orjson
from fastapi import Depends, Request
from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from app.json_pieces import PIECE_BYTES, Piece, check_weight, cut_fields, cut_items, measure
from app.middleware.scopes import ADMIN, replaying, route_path
from app.streaming import json_chunks
from wordkiln.core.specs.base import MAX_FILES, MAX_LISTED
from wordkiln.core.specs.job import Job
from wordkiln.core.specs.validation import invalid_fields, shifted
from wordkiln.errors import InvalidInput
from wordkiln.registry import JOB_SPEC

_MOST_ITEMS = {
    "files": MAX_FILES,
    "text.stop_words": MAX_LISTED,
    "text.user_words": MAX_LISTED,
    "params.remove": MAX_LISTED,
    "params.vocabulary": None,
    "params.words": None,
}
_BYTES_ON_THE_LOOP = 2**13
# No request has nearly so many, apart from a vocabulary's. Each unknown one costs a finding.
_MOST_FIELDS = 1000
_FIELD = re.compile(rb'\s{0,999}"([a-z_]{1,99})"\s{0,999}:\s{0,999}([\[{])')


@dataclass(frozen=True)
class LongList:
    path: str
    body: bytes
    pieces: list[Piece]

    @property
    def span(self) -> tuple[int, int]:
        """With its brackets."""
        return self.pieces[0].start - 1, self.pieces[-1].end + 1

    @property
    def brackets(self) -> tuple[bytes, bytes]:
        start, end = self.span
        return self.body[start : start + 1], self.body[end - 1 : end]

    def parsed(self) -> Iterator[Any]:
        opening, closing = self.brackets
        for piece in self.pieces:
            check_weight(piece.weight, self.path)
            if not (items := _parse(opening + self.body[piece.start : piece.end] + closing)):
                raise InvalidInput(f"The body is not valid JSON: {self.path} has a stray comma.")
            yield items


class SetLongListsAside:
    """Leaves the router only so much of an admin request's body as it can parse at once."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("body_bytes", 0) > _BYTES_ON_THE_LOOP and route_path(scope).startswith(ADMIN):
            body, is_job = await Request(scope, receive).body(), route_path(scope).endswith("/jobs")
            rest, scope["long_lists"] = await asyncio.to_thread(_set_aside, body, is_job)
            receive = replaying(rest, receive)
        await self._app(scope, receive, send)


async def _long_lists(request: Request) -> list[LongList]:
    return list(request.scope.get("long_lists", ()))


LongLists = Annotated[list[LongList], Depends(_long_lists)]


def complete(job: Job, lists: list[LongList]) -> tuple[Job, bytes]:
    """The job with all of its files, and the JSON of its whole spec."""
    sample, written, files = job, {}, list[str]()
    for each in lists:
        given, texts, first = sample.as_given(), [], 0
        for items in each.parsed():
            sample = _checked(given, each.path, list(items), first)
            texts.append(orjson.dumps(items)[1:-1])
            first += len(items)
            files += items if each.path == "files" else ()
        written[each.path] = b",".join(texts).join(each.brackets)
    spec = sample.as_given()
    for path, text in written.items():
        _holder(spec, path)[_name(path)] = text
    return job.model_copy(update={"files": files} if files else {}), b"".join(json_chunks(spec))


def _set_aside(body: bytes, is_job: bool) -> tuple[bytes, list[LongList]]:
    # Where a field is given twice, the mark shows whether the long one is the one that counts.
    marked = {secrets.token_hex(): each for each in _find(body, 0, "")} if is_job else {}
    parts, at = [], 0
    for mark, each in marked.items():
        parts += [body[at : each.span[0]], orjson.dumps(mark)]
        at = each.span[1]
    rest = b"".join([*parts, body[at:]])
    whole = measure(rest, 0, len(rest))
    check_weight(whole.weight, None)
    fields, lists = _parse(rest), []
    match fields:
        case {"params": {"vocabulary": dict(columns)}}:
            most = _MOST_FIELDS + len(columns)
        case _:
            most = _MOST_FIELDS
    if whole.containers > most:
        raise InvalidInput("The body has far too many fields. /docs shows what this route takes.")
    for mark, each in marked.items():
        holder = _holder(fields, each.path)
        if isinstance(holder, dict) and holder.get(_name(each.path)) == mark:
            _check_count(each)
            lists.append(each)
            del holder[_name(each.path)]
            if each.path == "files":  # A job cannot do without them.
                holder["files"] = next(each.parsed())
    return orjson.dumps(fields), lists


def _find(body: bytes, start: int, within: str) -> Iterator[LongList]:
    for field in cut_fields(body, start):
        if field.end - field.start > PIECE_BYTES and (found := _FIELD.match(body, field.start)):
            path = within + found[1].decode()
            may_be_long = path in _MOST_ITEMS and (found[2] == b"[" or path == "params.vocabulary")
            if path in ("text", "params"):
                yield from _find(body, found.start(2), f"{path}.")
            elif may_be_long and len(pieces := list(cut_items(body, found.end()))) > 1:
                yield LongList(path, body, pieces)


def _check_count(each: LongList) -> None:
    most = _MOST_ITEMS[each.path]
    if most and sum(piece.items for piece in each.pieces) > most:
        raise InvalidInput(f"{each.path}: List should have at most {most} items.", param=each.path)


def _checked(given: dict[str, Any], path: str, items: list[Any], first: int) -> Job:
    _holder(given, path)[_name(path)] = items
    try:
        return JOB_SPEC.validate_python(given)
    except ValidationError as error:
        raise invalid_fields(shifted(error, first), tag=given["algorithm"]) from None


def _holder(fields: dict[str, Any], path: str) -> Any:
    part = path.rpartition(".")[0]
    return fields.setdefault(part, {}) if part else fields


def _name(path: str) -> str:
    return path.rpartition(".")[2]


def _parse(text: bytes) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InvalidInput(f"The body is not valid JSON: {error.msg}.") from None
