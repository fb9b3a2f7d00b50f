"""Serving the console's files. They are few and small, so they are read once and kept."""

from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

import orjson
from fastapi import APIRouter, Request, Response

from app.console import tables
from app.console.job_schema import job_schema
from wordkiln.errors import NotFound

STATIC = Path(__file__).with_name("static")

# Named here because `mimetypes` follows the machine's registry, which may call a script plain text.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

router = APIRouter(include_in_schema=False)
router.include_router(tables.router)


@dataclass(frozen=True)
class Asset:
    content: bytes
    media_type: str
    etag: str


@router.get("/")
def console_page(request: Request) -> Response:
    return _serve("index.html", request)


@router.get("/docs")
def reference_page(request: Request) -> Response:
    return _serve("docs.html", request)


@router.get("/console/{name:path}")
def console_file(name: str, request: Request) -> Response:
    return _serve(name, request)


def _serve(name: str, request: Request) -> Response:
    asset = _assets().get(name)
    if asset is None:
        raise NotFound("The console has no such file; reload the page.")
    headers = {**_HEADERS, "ETag": asset.etag}
    if request.headers.get("If-None-Match") == asset.etag:
        return Response(status_code=304, headers=headers)
    return Response(asset.content, media_type=asset.media_type, headers=headers)


@cache
def _assets() -> dict[str, Asset]:
    paths = (path for path in STATIC.rglob("*") if path.suffix in _MEDIA_TYPES)
    contents = {path.relative_to(STATIC).as_posix(): path.read_bytes() for path in paths}
    contents["job-schema.json"] = orjson.dumps(job_schema())
    return {
        name: Asset(content, _MEDIA_TYPES[Path(name).suffix], f'"{sha256(content).hexdigest()}"')
        for name, content in contents.items()
    }
