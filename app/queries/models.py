"""The routes that list and describe models and versions."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Request, Response
from pydantic import BaseModel

from app.large_bodies.responses import json_reply
from app.queries.redaction import redact
from app.queries.schemas import MODELS, Redacted, Reply
from app.queries.served import ServedModel, is_admin
from wordkiln.core.refs import DEFAULT_ALIAS, Ref
from wordkiln.registry import describe
from wordkiln.service.db.registry import Listing, VersionRecord
from wordkiln.storage.manifest import KindName

router = APIRouter(prefix=MODELS, tags=["models"])


class Summary(Reply):
    id: str
    """The model's bare name."""
    object: Literal["model"]
    created: int
    """When the version was made, in seconds since 1970."""
    owned_by: str
    kind: KindName
    algorithm: str
    dim: int
    vocab_size: int
    length: int
    """The number of words, terms, documents or labels, depending on the kind."""
    queries: list[str]
    """The routes under the ref that the version answers."""
    exports: list[str]
    evaluations: list[str]
    """The fields of `evaluation` that can score the version."""


class VersionInfo(Summary):
    spec: dict[str, Any]
    """The job that made the version, with every default filled in."""
    metrics: dict[str, Any]
    parent: str | None
    """The version that was fine-tuned."""
    aliases: list[str]
    held_back: str | None
    """Why a gate kept the job's alias from moving to the version."""
    pooling: str | None
    subwords: dict[str, int] | None
    redacted: Redacted


class VersionList(Reply):
    data: list[VersionInfo]


class ModelSummary(Summary):
    """A model, described by its live version or else its newest."""

    versions: list[int]
    aliases: dict[str, int]


class ModelList(BaseModel):
    object: Literal["list"] = "list"
    data: list[ModelSummary]


@router.get("", response_model=ModelList)
async def list_models(request: Request) -> Response:
    """Every model, as OpenAI lists them."""
    listing: Listing = await request.app.state.catalog.listing(fresh=True)
    data = (_summary(listing, model) for model in listing.versions)
    return await json_reply({"object": "list", "data": data})


@router.get("/{ref}", response_model=VersionInfo)
async def model_info(served: ServedModel) -> Response:
    """The version that answers for a ref."""
    info = _info(served.record, redacted=not is_admin(served.request))
    return await json_reply(info, headers=served.headers)


@router.get("/{ref}/versions", response_model=VersionList)
async def list_versions(request: Request, ref: Annotated[str, Path(examples=["wiki"])]) -> Response:
    """Every version of a model, oldest first. The model needs no live alias."""
    parsed = Ref.parse(ref)
    listing: Listing = await request.app.state.catalog.every_version(parsed.model)
    named = listing.resolve(parsed) if "@" in ref else _live_or_newest(listing, parsed.model)
    redacted = not is_admin(request)
    data = (_info(record, redacted) for record in listing.versions[named.model].values())
    content = {"model": named.model, "version": named.number, "data": data}
    return await json_reply(content, headers={"X-Model-Version": named.name})


def _live_or_newest(listing: Listing, model: str) -> VersionRecord:
    versions = listing.versions_of(model)
    return versions[listing.aliases.get(model, {}).get(DEFAULT_ALIAS, max(versions))]


def _summary(listing: Listing, model: str) -> ModelSummary:
    whole = {"versions": list(listing.versions[model]), "aliases": listing.aliases.get(model, {})}
    info = _info(_live_or_newest(listing, model), redacted=True)
    return ModelSummary.model_validate(info | whole)


def _info(record: VersionRecord, redacted: bool) -> dict[str, Any]:
    record = redact(record) if redacted else record
    return {
        "model": record.model,
        "version": record.number,
        "id": record.model,
        "object": "model",
        "owned_by": "wordkiln",
        **describe(record.manifest),
        "metrics": record.metrics,
        "aliases": record.aliases,
        "held_back": record.held_back,
        "redacted": redacted,
    }
