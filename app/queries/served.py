"""The version that answers one request, and the means to answer with it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any

import orjson
from fastapi import Depends, Path, Request, Response
from starlette.datastructures import State

from app.middleware.scopes import header
from app.queries.encoding import NPY, PacedResponse, npy_bytes
from wordkiln.arrays import Floats
from wordkiln.db.registry import VersionRecord
from wordkiln.errors import TooLarge
from wordkiln.model import Model
from wordkiln.models.words import Words, as_words
from wordkiln.queries.request import Request as Query
from wordkiln.refs import Ref

_REF = "A version: `wiki@3`, `wiki@staging`, or `wiki`, which means `wiki@live`."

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
        return NPY.encode() in header(self.request.scope, b"accept").lower()

    def answer(self, asked: Query) -> Any:
        return self.model.content.answer(asked)

    def words(self, query: str) -> Words:
        return as_words(self.model.content, query)

    def reply(self, **fields: Any) -> Response:
        """JSON that names the version. Arrays are written as they are."""
        content = {"model": self.record.model, "version": self.record.number, **fields}
        body = orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)
        return PacedResponse(body, "application/json", self.record.name)

    def reply_npy(self, matrix: Floats) -> Response:
        return PacedResponse(npy_bytes(matrix), NPY, self.record.name)

    async def run(self, work: Callable[[], Response], *, light: bool = False) -> Response:
        """Build a reply in a thread, unless it is so `light` that the handover would cost more."""
        return work() if light else await self.state.pool.run(work)

    def check_reply_size(self, values: int, param: str) -> None:
        """Refuse, before any work, a reply that would hold too many numbers."""
        limit = self.state.settings.max_reply_values
        if values > limit:
            raise TooLarge(
                f"The reply would count as {values:,} values, and the limit is {limit:,}. Send "
                "smaller batches, or raise WORDKILN_MAX_REPLY_VALUES.",
                param=param,
            )


async def open_served(request: Request, ref: str) -> Served:
    state = request.scope["app"].state
    record, model = await state.catalog.resolve(_parse_ref(ref))
    return Served(record, model, request, state)


def objects(rows: Iterable[Any]) -> list[dict[str, Any]]:
    """Named tuples as JSON objects."""
    return [row._asdict() for row in rows]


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
