"""Parsing a job's files ahead of their reader, on all of its threads and in their own order."""

import io
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace

from wordkiln.core.context import JobContext
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.readers.decoding import decoded, whole_text
from wordkiln.readers.file_types import PARSED, format_of
from wordkiln.readers.parsers.pool import ParserPool
from wordkiln.readers.parsers.results import Parsed, Unreadable
from wordkiln.readers.parsers.worker import Task
from wordkiln.readers.skipped import SkippedFiles
from wordkiln.readers.unpack import Member

MAX_FILE_BYTES = 1 << 29
SECONDS, BYTES_IN_THAT_TIME = 60.0, 10_000_000
"""A parser has this long for a file, and as long again for each whole multiple of this size."""

# Reading this far ahead keeps the other processes busy while one parses a long file.
_AHEAD_BYTES, _LEAST_BYTES = 1 << 25, 1 << 14
_SMALL_BYTES = 1 << 20


def with_parsed(
    members: Iterable[Member],
    read: ReadSpec,
    context: JobContext,
    threads: int,
    skipped: SkippedFiles,
) -> Iterator[Member]:
    """Yield the members, with `parsed` set where a library reads them. A failure is `skipped`."""
    waiting: deque[tuple[Member, Future[Parsed] | None, int]] = deque()
    held = 0

    def take(most: int) -> Iterator[Member]:
        """Yield the members that are ready, and wait until at most `most` bytes are held."""
        nonlocal held
        while waiting and (held > most or not waiting[0][1] or waiting[0][1].done()):
            member, parsing, size = waiting.popleft()
            held -= size
            try:
                parsed = parsing.result() if parsing else None
            except Unreadable as error:
                skipped.by_cause[str(error)].append(member.name)
            else:
                yield replace(member, parsed=parsed)

    with closing(ParserPool(threads, context.scratch / "parsed")) as pool:
        for member in members:
            if format_of(member, read) in PARSED:
                task = _task(member, read, context)
                if (size := len(task.content)) > MAX_FILE_BYTES:
                    cause = f"it is over the limit of {MAX_FILE_BYTES >> 20} MiB; split it"
                    skipped.by_cause[cause].append(member.name)
                    continue
                waiting.append((member, pool.submit(task), size + _LEAST_BYTES))
            elif waiting and member.size is not None and member.size < _SMALL_BYTES:
                stream = io.BufferedReader(io.BytesIO(member.stream.read()))
                copy = replace(member, stream=stream, file=None)
                waiting.append((copy, None, member.size + _LEAST_BYTES))
            else:
                yield from take(0)
                yield member
                continue
            held += waiting[-1][2]
            yield from take(_AHEAD_BYTES)
        yield from take(0)


def _task(member: Member, read: ReadSpec, context: JobContext) -> Task:
    content: bytes | str
    if (form := format_of(member, read)) == "markdown":
        content = whole_text(member.name, decoded(member, read.encoding))
    else:
        blocks, size = [], 0
        while size <= MAX_FILE_BYTES and (block := member.stream.read(_SMALL_BYTES)):
            blocks.append(block)
            size += len(block)
        content = b"".join(blocks)
    seconds = SECONDS * (1 + len(content) // BYTES_IN_THAT_TIME)
    return Task(form, content, read.encoding, context.max_unpacked_bytes, seconds)
