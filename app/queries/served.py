"""The version that answers one request, and the means to answer with it."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

from fastapi import Depends, Path, Request, Response
from starlette.datastructures import State

from app.middleware.scopes import header, is_small
from app.queries.budget import Estimate, batch_of, check_reply_bytes, estimate, slices
from app.queries.encoding import NPY, PacedResponse, json_bytes, json_pieces, npy_pieces
from wordkiln.core.queries.request import Request as Query
from wordkiln.core.refs import Ref
from wordkiln.model import Model
from wordkiln.runtime.pacing import paced, pause
from wordkiln.service.db.registry import VersionRecord
from wordkiln.words.model import Words, as_words

_REF = "A version: `wiki@3`, `wiki@staging`, or `wiki`, which means `wiki@live`."
_NEVER_TOO_LONG = 2**20
_NPY = NPY.encode()

_parse_ref = lru_cache(1024)(Ref.parse)


@dataclass(slots=True)
class Served:
    """A request keeps this to its end, so no reply can mix versions."""

    record: VersionRecord
    model: Model
    request: Request
    state: State

    @property
    def headers(self) -> dict[str, str]:
        return {"X-Model-Version": self.record.name}

    @property
    def wants_npy(self) -> bool:
        return _NPY in header(self.request.scope, b"accept").lower()

    def answer(self, asked: Query) -> Any:
        return self.model.content.answer(asked)

    def words(self, query: str) -> Words:
        return as_words(self.model.content, query)

    def reply(self, **fields: Any) -> Response:
        """JSON that names the version. Arrays are written as they are."""
        body = json_bytes({"model": self.record.model, "version": self.record.number, **fields})
        return PacedResponse([body], len(body), "application/json", self.record.name)

    def long_reply(self, **fields: Any) -> Response:
        """As `reply`, where a long list is given as an iterator of its stretches."""
        content = {"model": self.record.model, "version": self.record.number, **fields}
        return self._gather(json_pieces(content), "application/json")

    def estimate(self, asked: Query, as_matrix: bool = False) -> Estimate | None:
        """None if the request is so large that even measuring it is work for a thread."""
        if not is_small(self.request.scope):
            return None
        return estimate(asked, self.model.content, self.state.settings, as_matrix)

    async def run(
        self, asked: Query, reply: Callable[[Iterator[Any]], Response], as_matrix: bool = False
    ) -> Response:
        """Every query starts here. `reply` is given the request as one for each slice of its batch.

        It runs in a thread, unless it is so light that the handover would cost more.
        """
        known = self.estimate(asked, as_matrix)
        if known and known.light and not known.scans:
            return reply(iter((asked,)))
        return await self._run_in_slices(asked, known, reply, as_matrix)

    async def run_batch(
        self, asked: Query, field: str, rows: Callable[[Any], list[Any]], **fields: Any
    ) -> Response:
        """A reply whose `field` has the `rows` of every slice."""
        known = self.estimate(asked)
        if known and known.light and not known.scans:
            fields[field] = rows(asked)
            return self.reply(**fields)
        return await self._run_in_slices(
            asked, known, lambda parts: self.long_reply(**fields, **{field: map(rows, parts)})
        )

    def run_matrix(self, asked: Query) -> Awaitable[Response]:
        def reply(parts: Iterator[Query]) -> Response:
            blocks = map(self.model.content.matrix, parts)
            return self._gather(npy_pieces(len(batch_of(asked)), blocks), NPY)

        return self.run(asked, reply, as_matrix=True)

    async def _run_in_slices(
        self,
        asked: Query,
        known: Estimate | None,
        reply: Callable[[Iterator[Any]], Response],
        as_matrix: bool = False,
    ) -> Response:
        def work() -> Response:
            cost = known or estimate(asked, self.model.content, self.state.settings, as_matrix)
            pause(cost.seconds)
            return reply(slices(asked, cost))

        response: Response = await self.state.pool.run(work, self.request.receive)
        return response

    def _gather(self, pieces: Iterable[bytes], media_type: str) -> Response:
        kept, size = [], 0
        for piece in pieces:
            kept.append(piece)
            if (size := size + len(piece)) > _NEVER_TOO_LONG:
                check_reply_bytes(size, self.state.settings)
        return PacedResponse(kept, size, media_type, self.record.name)


async def open_served(request: Request, ref: str) -> Served:
    state = request.scope["app"].state
    record, model = await state.catalog.resolve(
        _parse_ref(ref), lambda: state.keys.is_local_or_admin(request.scope)
    )
    return Served(record, model, request, state)


def is_admin(request: Request) -> bool:
    return bool(request.app.state.keys.is_admin(request.scope))


def objects(rows: Iterable[Any]) -> list[dict[str, Any]]:
    """Named tuples as JSON objects."""
    return [row._asdict() for row in rows]


def in_stretches(rows: Sequence[Any]) -> Iterator[list[dict[str, Any]]]:
    """Many named tuples, as `long_reply` takes them."""
    return (objects(rows[some]) for some in paced(len(rows), 256))


def served_like(example: str) -> Any:
    async def served(
        request: Request, ref: Annotated[str, Path(description=_REF, examples=[example])]
    ) -> Served:
        return await open_served(request, ref)

    return Depends(served)


# These differ only in the model that the documentation's examples name.
ServedModel = Annotated[Served, served_like("wiki")]
ServedSparse = Annotated[Served, served_like("wiki-tfidf")]
ServedLanguage = Annotated[Served, served_like("wiki-nnlm")]
