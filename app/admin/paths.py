"""Rejecting URL paths and file names that would reach another route or resource."""

from typing import Annotated

from fastapi import Request
from pydantic import AfterValidator
from starlette.exceptions import HTTPException

from app.scopes import UPLOADS, route_path
from wordkiln.core.specs.base import FileName


async def refuse_ambiguous_path(request: Request) -> None:
    """Answer 404 for `%2F`, which the router reads as a slash, and for a final line break."""
    path = route_path(request.scope)
    hides_slash = b"%2f" in request.scope["raw_path"].lower() and not path.startswith(UPLOADS)
    if hides_slash or path.endswith("\n"):
        raise HTTPException(404)


def _has_no_dot_segment(name: str) -> str:
    """Reject `.` and `..` segments. Deleting the file `../models/wiki` would delete a model."""
    if {".", ".."} & set(name.split("/")):
        raise ValueError("HTTP clients take . and .. as steps along the URL; choose another name")
    return name


NewFileName = Annotated[FileName, AfterValidator(_has_no_dot_segment)]
