"""The version that answers one request, and how a query runs on it."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

from fastapi import Depends, Path, Request, Response
from starlette.datastructures import State

from app.large_bodies.responses import PacedResponse
from app.large_bodies.writing import json_bytes, json_fragments
from app.queries.budget import Estimate, Estimator, check_reply_bytes, estimate, slices
from app.queries.encoding import NPY, npy_fragments
from app.scopes import header, is_small
from wordkiln.core.kind import Kind
from wordkiln.core.queries.request import Part, Reply
from wordkiln.core.queries.request import Request as Query
from wordkiln.core.refs import Ref
from wordkiln.jit.arrays import Floats
from wordkiln.runtime.pacing import paced, pause
from wordkiln.service.db.registry import VersionRecord

Respond = Callable[[Iterator[Any]], Response]
"""Makes the response from a request for each slice of the batch."""

_REF = "A version: `wiki@3`, `wiki@staging`, or `wiki`, which means `wiki@live`."
_NEVER_TOO_LONG = 2**20
_NPY = NPY.encode()

_parse_ref = lru_cache(1024)(Ref.parse)


@dataclass(slots=True)
class Served:
    """A request holds its version until it ends, so no reply can mix versions."""

    record: VersionRecord
    kind: Kind
    request: Request
    state: State

    @property
    def headers(self) -> dict[str, str]:
        return {"X-Model-Version": self.record.name}

    @property
    def wants_npy(self) -> bool:
        return _NPY in header(self.request.scope, b"accept").lower()

    async def answer(self, query: Query[Any], single: Query[Any] | None = None) -> Response:
        """Answer a query as JSON. With `single`, the batch is that request's one item."""
        kind, handler = self.kind, self.kind.handler(query)
        known = self._estimate(query, handler.cost)
        if known and known.light:
            result = await self._share(query) if handler.plan else handler.answer(kind, query)
            return self.reply(single.reply(result[0]) if single else query.reply(result))

        def respond(parts: Iterator[Query[Any]]) -> Response:
            if single:
                return self.long_reply(single.reply(kind.answer(next(parts))[0]))
            return self.long_reply(_joined(self.replies(query, parts), query.reply_field))

        return await self._run_in_slices(query, handler.cost, known, respond)

    def answer_as_matrix(self, query: Query[Any]) -> Awaitable[Response]:
        def respond(blocks: Iterator[Floats]) -> Response:
            return self._gather(npy_fragments(len(query.items()), blocks), NPY)

        handler = self.kind.handler(query)
        if handler.plan:
            return self.answer_with(query, lambda results: respond(map(query.as_matrix, results)))
        return self.run(
            query, lambda parts: respond(map(self.kind.matrix, parts)), handler.matrix_cost
        )

    async def answer_with(self, query: Query[Any], respond: Respond) -> Response:
        """Answer a query, and give `respond` the result of each slice instead of its request."""
        kind, handler = self.kind, self.kind.handler(query)
        known = self._estimate(query, handler.cost)
        if known and known.light:
            result = await self._share(query) if handler.plan else handler.answer(kind, query)
            return respond(iter((result,)))
        return await self._run_in_slices(
            query, handler.cost, known, lambda parts: respond(map(kind.answer, parts))
        )

    def replies(self, query: Query[Any], parts: Iterator[Query[Any]]) -> Iterator[Reply]:
        """Answer the slices of a query one at a time, and yield the merged replies."""
        prepare, start = self.kind.handler(query).prepare, 0
        answer = prepare(self.kind, query) if prepare else self.kind.answer

        def reply(part: Query[Any]) -> Part:
            nonlocal start
            first, start = start, start + len(part.items())
            return Part(first, query.reply(answer(part)))

        return query.merge(map(reply, parts))

    async def run(
        self, query: Query[Any], respond: Respond, cost: Estimator | None = None
    ) -> Response:
        """Run `respond` within the budget: in a thread, unless the handover would cost more."""
        cost = cost or self.kind.handler(query).cost
        known = self._estimate(query, cost)
        if known and known.light:
            return respond(iter((query,)))
        return await self._run_in_slices(query, cost, known, respond)

    def reply(self, fields: Reply) -> Response:
        """Return JSON that names the version. Arrays are written as they are."""
        body = json_bytes({"model": self.record.model, "version": self.record.number, **fields})
        return PacedResponse([body], len(body), "application/json", self.record.name)

    def long_reply(self, fields: Reply) -> Response:
        """Like `reply`, but a long list may be given as an iterator of its batches."""
        content = {"model": self.record.model, "version": self.record.number, **fields}
        return self._gather(json_fragments(content), "application/json")

    async def _share(self, query: Query[Any]) -> Any:
        """Answer a light query in one pass with the others that are waiting."""
        plan: Any = self.kind.handler(query).plan
        searched, searches, finish, parallel = plan(self.kind, query)
        searcher = self.state.parallel_searcher if parallel else self.state.searcher
        return finish(await searcher.search(searched, searches))

    def _estimate(self, query: Query[Any], cost: Estimator) -> Estimate | None:
        """Return None if the request is so large that even measuring it needs a thread."""
        if not is_small(self.request.scope):
            return None
        return estimate(query, self.kind, cost, self.state.settings)

    async def _run_in_slices(
        self, query: Query[Any], cost: Estimator, known: Estimate | None, respond: Respond
    ) -> Response:
        def work() -> Response:
            estimated = known or estimate(query, self.kind, cost, self.state.settings)
            pause(estimated.seconds)
            return respond(slices(query, estimated))

        response: Response = await self.state.pool.run(work, self.request.receive)
        return response

    def _gather(self, fragments: Iterable[bytes], media_type: str) -> Response:
        kept, size = [], 0
        for fragment in fragments:
            kept.append(fragment)
            if (size := size + len(fragment)) > _NEVER_TOO_LONG:
                check_reply_bytes(size, self.state.settings)
        return PacedResponse(kept, size, media_type, self.record.name)


def in_batches(rows: list[Any]) -> Iterator[list[Any]]:
    """Yield a long list as `long_reply` takes it, with a pause before each batch."""
    return (rows[some] for some in paced(len(rows), 256))


def _joined(replies: Iterator[Reply], field: str) -> Reply:
    """Join replies into one, whose `field` is computed only as it is written."""
    first = next(replies)
    if isinstance(first[field], dict):  # Only a batch has several parts, and it gives a list.
        return first

    def rows() -> Iterator[list[Any]]:
        yield from in_batches(first[field])
        for reply in replies:
            yield reply.pop(field)
            for name, value in reply.items():
                if isinstance(value, list):  # These lists are written after `field`.
                    first[name] += value

    return first | {field: rows()}


async def open_served(request: Request, ref: str) -> Served:
    state = request.scope["app"].state
    record, kind = await state.catalog.resolve(
        _parse_ref(ref), lambda: state.keys.is_local_or_admin(request.scope)
    )
    return Served(record, kind, request, state)


def is_admin(request: Request) -> bool:
    return bool(request.app.state.keys.is_admin(request.scope))


def served_like(example: str) -> Any:
    """Return the dependency on a path's ref, whose documented example is this model."""

    async def served(
        request: Request, ref: Annotated[str, Path(description=_REF, examples=[example])]
    ) -> Served:
        return await open_served(request, ref)

    return Depends(served)


ServedModel = Annotated[Served, served_like("wiki")]
