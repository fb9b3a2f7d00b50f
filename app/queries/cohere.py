"""Ranking through Cohere's rerank API, so that its clients work unchanged."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.queries.schemas import Reply
from app.queries.served import in_batches, open_served
from app.scopes import is_small
from wordkiln.core.queries.fields import Batch, Text, example
from wordkiln.core.queries.request import Part
from wordkiln.core.refs import DEFAULT_ALIAS
from wordkiln.core.specs.base import Spec
from wordkiln.errors import InvalidInput
from wordkiln.registry import kind_of
from wordkiln.service.db.registry import Listing
from wordkiln.storage.manifest import VECTOR_KINDS
from wordkiln.vectors.queries.similarity import RankRequest
from wordkiln.vectors.results import Ranked

router = APIRouter(tags=["texts"])


class RerankBody(Spec):
    model_config = example(model="wiki", query="king", documents=["a river", "the queen"], top_n=1)
    batch: ClassVar[str] = "documents"

    model: str | None = None
    """A version: `wiki@3`, `wiki@staging` or `wiki`. Empty means the only one that can rank."""
    query: Text
    documents: Batch[str | dict[str, Any]]
    """Texts, or objects that have the `rank_fields`."""
    top_n: Annotated[int, Field(ge=1)] | None = None
    """How many results. Empty means all."""
    rank_fields: Annotated[list[str], Field(min_length=1, max_length=100)] | None = None
    """The fields of an object that make its text. Empty means `text`."""
    return_documents: bool | None = False
    max_chunks_per_doc: int | None = None
    """Ignored: a document is read whole, or up to an encoder's limit."""
    max_tokens_per_doc: int | None = None
    """Ignored."""
    priority: int | None = None
    """Ignored."""


class RerankedDocument(BaseModel):
    index: int
    relevance_score: float = Field(description="From 0 to 1.")
    document: dict[str, Any] | None = None
    truncated: bool = Field(False, description="Whether an encoder read only a text's start.")


class RerankReply(Reply):
    results: list[RerankedDocument]


@router.post("/v1/rerank", response_model=RerankReply)
async def rerank(request: Request, body: RerankBody) -> Response:
    """Documents in order of how well they match a query, as `/rank` orders them.

    If the model knows no word of the query, they keep their order and all score 0.
    """
    ref = await _only_ranker(request) if body.model is None else body.model
    served = await open_served(request, ref)

    def read() -> RankRequest:
        texts = [_text(document, at, body) for at, document in enumerate(body.documents)]
        return RankRequest.of(query=body.query, texts=texts)

    ranking = (
        read() if is_small(request.scope) else await served.state.pool.run(read, request.receive)
    )

    def result(row: dict[str, Any]) -> dict[str, Any]:
        fields = {"relevance_score": _relevance(row.pop("score"), served.record.manifest.kind)}
        document = {"document": {"text": ranking.texts[row["index"]]}}
        return row | fields | (document if body.return_documents else {})

    def reply(results: Iterator[list[Ranked]]) -> Response:
        def parts(start: int = 0) -> Iterator[Part]:
            for ranked in results:
                yield Part(start, ranking.reply(ranked))
                start += len(ranked)

        [ranked] = ranking.merge(parts())
        rows = ranked["results"] or [
            {"index": at, "score": 0.0} for at in range(len(ranking.texts))
        ]
        batches = in_batches(rows[: body.top_n])
        return served.long_reply({"results": ([*map(result, batch)] for batch in batches)})

    return await served.answer_with(ranking, reply)


@router.post("/v2/rerank", response_model=RerankReply)
async def rerank_v2(request: Request, body: RerankBody) -> Response:
    """The same as `/v1/rerank`, at the path that Cohere's newer client calls."""
    return await rerank(request, body)


async def _only_ranker(request: Request) -> str:
    """Return the name of the only model whose live version can rank."""
    listing: Listing = await request.app.state.catalog.listing()
    names = [
        model
        for model, aliases in listing.aliases.items()
        if (live := aliases.get(DEFAULT_ALIAS))
        and RankRequest.name in kind_of(listing.versions[model][live].manifest).queries
    ]
    if len(names) == 1:
        return names[0]
    if names:
        problem = f"several can rank. Set it to one, such as {' or '.join(sorted(names)[:5])}"
    else:
        problem = "none that is live can rank. Train word vectors or tf-idf, or name a version"
    raise InvalidInput(f"The request has no model, and {problem}.", param="model")


def _text(document: str | dict[str, Any], at: int, body: RerankBody) -> str:
    if isinstance(document, str):
        return document
    names = dict.fromkeys(body.rank_fields or ["text"])
    for name in names:
        if not isinstance(document.get(name), str):
            raise InvalidInput(
                f"documents[{at}] has no text in the field {name[:100]!r}. Send strings, or name "
                "the fields that hold the text in rank_fields.",
                param="documents",
            )
    return "\n".join(document[name] for name in names)


def _relevance(score: float, kind: str) -> float:
    """Map a score to the 0 to 1 that clients expect. BM25 has no upper bound."""
    score = max(score, 0.0)
    return score if kind in VECTOR_KINDS else score / (1 + score)
