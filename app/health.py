"""Health, readiness and metrics routes. They need no key, and load shedding skips them.

Only a caller who may query is told the names of models, or the cause of a fault.
"""

import asyncio
from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel, Field

from app.errors import ERROR_RESPONSES
from wordkiln.errors import Unavailable

router = APIRouter(tags=["operation"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(BaseModel):
    status: Literal["ready"] = "ready"
    refused: dict[str, str] | None = Field(
        description="Aliased versions that cannot be loaded, and why. Earlier ones stand in. Null "
        "for a caller who may not query."
    )


@router.get("/healthz")
async def health() -> Health:
    """Report that the process is alive."""
    return Health()


@router.get("/readyz", responses={503: ERROR_RESPONSES[503]})
async def readiness(request: Request) -> Readiness:
    """Report whether every alias has a loaded version to serve."""
    state = request.app.state
    if state.keys.may_query(request.scope):
        return Readiness(refused=state.catalog.check_ready())
    try:
        state.catalog.check_ready()
    except Unavailable as error:
        message = "The service is not ready. Send a key to see why."
        raise Unavailable(message, code=error.code) from None
    return Readiness(refused=None)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request) -> Response:
    """Metrics in Prometheus's text format."""
    state = request.app.state
    page = await asyncio.to_thread(state.metrics.render, state.keys.may_query(request.scope))
    return Response(page, media_type=CONTENT_TYPE_PLAIN_0_0_4)
