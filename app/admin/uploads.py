"""Receiving an upload: to disk as it arrives, hashed on the way, and never whole in memory."""

import hashlib
from pathlib import Path

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from wordkiln.artifacts.manifest import FileDigest
from wordkiln.errors import InvalidInput, TooLarge

_BLOCK_BYTES = 2**21


async def receive(request: Request, path: Path, max_bytes: int) -> FileDigest:
    _refuse_forms(request.headers.get("content-type", ""))
    _check_size(int(request.headers.get("content-length", 0)), max_bytes)
    sha256 = hashlib.sha256()
    size = 0
    block = bytearray()
    with path.open("xb") as file:

        def write() -> None:
            sha256.update(block)
            file.write(block)
            block.clear()

        try:
            async for chunk in request.stream():
                size += len(chunk)
                _check_size(size, max_bytes)
                block += chunk
                if len(block) >= _BLOCK_BYTES:
                    await run_in_threadpool(write)
        except ClientDisconnect as error:
            raise InvalidInput("The upload broke off, and nothing was stored.") from error
        await run_in_threadpool(write)
    return FileDigest(sha256=sha256.hexdigest(), bytes=size)


def _refuse_forms(content_type: str) -> None:
    """A form's boundaries and headers would be trained on as if they were the file's text."""
    if content_type.lower().startswith("multipart/"):
        raise InvalidInput(
            "Send the file itself as the body, not a form: with curl, use -T FILE rather than -F."
        )


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise TooLarge(
            f"The upload is over the limit of {max_bytes:,} bytes. Compress or split the file, or "
            "raise WORDKILN_MAX_UPLOAD_BYTES."
        )
