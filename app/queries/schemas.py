"""What the query routes share: their router, and the parts of their requests and replies."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from app.queries.encoding import Encoding

MODELS = "/v1/models"

VectorEncoding = Annotated[Encoding, Field(description="`base64` is little-endian float32.")]
Vector = list[float] | str
Redacted = Annotated[
    bool, Field(description="True without the admin key: files' names and rows are left out.")
]


class Reply(BaseModel):
    """Replies are described by subclasses of this, and written by `Served.reply`."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    model: str
    version: int


def query_router(tag: str) -> APIRouter:
    """A router for queries on one version. See `app.fast_path` for the form of their routes."""
    return APIRouter(prefix=f"{MODELS}/{{ref}}", tags=[tag])
