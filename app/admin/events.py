"""A job's progress as server-sent events."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import chain

from fastapi.responses import StreamingResponse

from app.admin.schemas import as_record
from app.admin.services import Services
from app.large_bodies.writing import json_chunks
from wordkiln.errors import Unavailable
from wordkiln.service.db.jobs import JobSummary

POLL_SECONDS = 0.1
KEEP_ALIVE_SECONDS = 5


class EventStream(StreamingResponse):
    media_type = "text/event-stream"

    def __init__(self, events: AsyncIterator[bytes], status_code: int = 200) -> None:
        # Proxies would otherwise hold the events back until the stream ends.
        unbuffered = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        super().__init__(events, status_code, unbuffered)


async def changes_of(job: JobSummary, spec: bytes, admin: Services) -> AsyncIterator[bytes]:
    sent, sent_at = None, 0.0
    while True:
        if job != sent:
            for chunk in chain([b"data: "], json_chunks(as_record(job, spec)), [b"\n\n"]):
                yield chunk
            sent, sent_at = job, time.monotonic()
        elif time.monotonic() - sent_at > KEEP_ALIVE_SECONDS:
            yield b": waiting\n\n"
            sent_at = time.monotonic()
        if job.finished or admin.stopping:
            return
        await asyncio.sleep(POLL_SECONDS)
        with suppress(Unavailable):  # The job outlasts a restart of the database; so does this.
            job = await admin.job(job.id)
