"""Parameters and replies that several admin routes share."""

from collections.abc import Iterable
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Query, Response
from pydantic import BaseModel

from app.large_bodies.responses import json_reply
from wordkiln.service.db.jobs import JobSummary

Item = TypeVar("Item")

Limit = Annotated[int, Query(ge=1, le=10_000)]
Offset = Annotated[int, Query(ge=0, le=2**31 - 1)]


class Page(BaseModel, Generic[Item]):
    data: list[Item]


async def page_reply(items: Iterable[BaseModel]) -> Response:
    return await json_reply({"data": iter(items)})


def as_record(job: JobSummary, spec: bytes) -> dict[str, Any]:
    """Return the fields of a `JobRecord`. `spec` is JSON already."""
    return job.model_dump(mode="json") | {"spec": spec}
