"""What an orchestrator and a monitor ask. These routes need no key and are never shed."""

import asyncio
from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel, Field

from app.errors import ERROR_RESPONSES

router = APIRouter(tags=["operation"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(BaseModel):
    status: Literal["ready"] = "ready"
    refused: dict[str, str] = Field(
        description="Aliased versions that cannot be loaded, and why. Earlier ones stand in."
    )


@router.get("/healthz")
async def health() -> Health:
    """The process answers."""
    return Health()


@router.get("/readyz", responses={503: ERROR_RESPONSES[503]})
async def readiness(request: Request) -> Readiness:
    """Every alias has a version in memory to answer with."""
    return Readiness(refused=request.app.state.catalog.check_ready())


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request) -> Response:
    """Metrics in Prometheus's text format."""
    page = await asyncio.to_thread(request.app.state.metrics.render)
    return Response(page, media_type=CONTENT_TYPE_PLAIN_0_0_4)
