"""Routes for promoting, rolling back and deleting versions."""

from typing import Annotated

from fastapi import APIRouter, Path
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from app.admin.schemas import Limit, Offset, Page
from app.admin.services import Admin
from wordkiln.core.specs.base import AliasName, ModelName, Spec
from wordkiln.service.db.aliases import AliasMove

router = APIRouter(prefix="/models/{name}")

Name = Annotated[ModelName, Path(examples=["notes"])]
Alias = Annotated[AliasName, Path(examples=["live"])]


class AliasTarget(Spec):
    version: int = Field(ge=1, strict=True, examples=[1])


class AliasReply(BaseModel):
    model: str
    alias: str
    version: int
    previous: int | None = Field(description="Where the alias pointed before.")


@router.put("/aliases/{alias}")
async def set_alias(name: Name, alias: Alias, target: AliasTarget, admin: Admin) -> AliasReply:
    """Point an alias at a version: promote it, or roll back to it."""
    previous = await admin.promote(name, alias, target.version)
    return AliasReply(model=name, alias=alias, version=target.version, previous=previous)


@router.delete("/aliases/{alias}", status_code=204)
async def delete_alias(name: Name, alias: Alias, admin: Admin) -> None:
    """Remove an alias. Its version stays."""
    await run_in_threadpool(admin.aliases.delete, name, alias)
    await admin.refresh_catalog()


@router.get("/alias-moves")
def list_alias_moves(
    name: Name, admin: Admin, limit: Limit = 1000, offset: Offset = 0
) -> Page[AliasMove]:
    """Every move of the model's aliases, newest first."""
    return Page(data=admin.aliases.moves(name, limit, offset))


@router.delete("/versions/{number}", status_code=204)
async def delete_version(name: Name, number: Annotated[int, Path(ge=1)], admin: Admin) -> None:
    """Remove a version. 409 while an alias points at it, or an unfinished job needs it."""
    await run_in_threadpool(admin.versions.delete, name, number)
    await admin.refresh_catalog()
    await run_in_threadpool(admin.free_space)


@router.delete("", status_code=204)
async def delete_model(name: Name, admin: Admin) -> None:
    """Remove a model with its aliases and versions. 409 while an unfinished job needs one."""
    await run_in_threadpool(admin.versions.delete_model, name)
    await admin.refresh_catalog()
    await run_in_threadpool(admin.free_space)
