"""Keeping a name in a URL from leading to another route, or to another name."""

from typing import Annotated

from fastapi import Request
from pydantic import AfterValidator
from starlette.exceptions import HTTPException

from app.middleware.scopes import UPLOADS, route_path
from wordkiln.core.specs.base import FileName


async def refuse_ambiguous_path(request: Request) -> None:
    """The router reads `%2F` as a slash, and overlooks a line break at the end of a path."""
    path = route_path(request.scope)
    hides_slash = b"%2f" in request.scope["raw_path"].lower() and not path.startswith(UPLOADS)
    if hides_slash or path.endswith("\n"):
        raise HTTPException(404)


def _has_no_dot_segment(name: str) -> str:
    """A client that deleted the file `../models/wiki` would delete the model."""
    if {".", ".."} & set(name.split("/")):
        raise ValueError("HTTP clients take . and .. as steps along the URL; choose another name")
    return name


NewFileName = Annotated[FileName, AfterValidator(_has_no_dot_segment)]
