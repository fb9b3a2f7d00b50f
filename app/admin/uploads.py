"""Receiving an upload: to disk as it arrives, hashed on the way, and never whole in memory."""

import asyncio
import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.storage.manifest import FileDigest

_BLOCK_BYTES = 2**21
_BLOCKS_PER_FLUSH = 4


async def receive(request: Request, path: Path, max_bytes: int) -> FileDigest:
    _refuse_forms(request.headers.get("content-type", ""))
    _check_size(int(request.headers.get("content-length", 0)), max_bytes)
    size, written, chunks = 0, 0, list[bytes]()
    with path.open("xb") as file:
        writer = _Writer(file)
        try:
            async for chunk in request.stream():
                size += len(chunk)
                _check_size(size, max_bytes)
                chunks.append(chunk)
                if size - written >= _BLOCK_BYTES:
                    await writer.write(chunks)
                    written, chunks = size, []
            await writer.write(chunks)
        except ClientDisconnect as error:
            raise InvalidInput("The upload broke off, and nothing was stored.") from error
        finally:
            await writer.close()
    return FileDigest(sha256=writer.sha256.hexdigest(), bytes=size)


class _Writer:
    """A writer that hashes and writes one block while the next arrives, and flushes as it goes."""

    def __init__(self, file: BinaryIO) -> None:
        self.sha256 = hashlib.sha256()
        self._file = file
        self._threads = ThreadPoolExecutor(2, "upload")
        self._writing = self._flushing = self._threads.submit(lambda: None)
        self._blocks = 0

    async def write(self, chunks: list[bytes]) -> None:
        await asyncio.wrap_future(self._writing)
        self._writing = self._threads.submit(self._write, chunks)
        self._blocks += 1
        if self._blocks % _BLOCKS_PER_FLUSH == 0 and self._flushing.done():
            self._flushing.result()  # The system reports a failed write to only one flush.
            self._flushing = self._threads.submit(os.fsync, self._file.fileno())

    async def close(self) -> None:
        await run_in_threadpool(self._threads.shutdown)
        self._writing.result()
        self._flushing.result()

    def _write(self, chunks: list[bytes]) -> None:
        block = b"".join(chunks)
        self.sha256.update(block)
        self._file.write(block)


def _refuse_forms(content_type: str) -> None:
    """Reject multipart forms, whose boundaries and headers would be trained on as text."""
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
