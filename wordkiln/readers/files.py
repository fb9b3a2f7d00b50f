"""Iterating over the files in a job's uploads."""

import codecs
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from typing import Any

from wordkiln.core.context import JobContext, Source
from wordkiln.core.specs.job import Job
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput
from wordkiln.readers.binary_files import is_binary
from wordkiln.readers.disk_space import DiskSpaceGuard
from wordkiln.readers.file_types import PARSED, format_named, format_of, is_site_asset
from wordkiln.readers.mixed_encodings import refuse_mixed_encodings
from wordkiln.readers.parsing import with_parsed
from wordkiln.readers.skipped import SkippedFiles
from wordkiln.readers.unpack import Member, members
from wordkiln.readers.vector_files import holds_vectors, vectors_refused
from wordkiln.runtime.resources import available_cores
from wordkiln.storage.vector_formats import column_format

_MAX_WARNINGS = 20
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.\w+)$", re.IGNORECASE)
_ASSET = "it is a script, a style or a page's source in a folder of HTML"


class Files(ExitStack):
    """One pass over the named uploads, and the files in those that are archives.

    Leaving it closes the file in hand, and stops the parsers.
    """

    def __init__(self, job: Job, names: Sequence[str], read: ReadSpec, context: JobContext) -> None:
        super().__init__()
        # Our client files a job's uploads under its model's name, which is no folder of the user's.
        prefix = f"{job.model}/"
        self._prefix = prefix if all(name.startswith(prefix) for name in names) else ""
        self.job, self.read, self.context = job, read, context
        self.has_text = False
        """The reader sets this once the current file has given any text."""
        self.skipped = SkippedFiles()
        self._sources = [context.sources[name] for name in names]
        self._sizes = [source.path.stat().st_size for source in self._sources]
        self._total = sum(self._sizes) or 1
        self._done = self._size = self._warnings = 0
        self._member: Member | None = None

    def __exit__(self, *details: Any) -> None:
        super().__exit__(*details)
        if isinstance(details[1], InvalidInput) and details[1].param == "read.encoding":
            refuse_mixed_encodings(self._decoded_files())

    @property
    def fraction(self) -> float:
        return min(1.0, (self._done + self._size * self._part()) / self._total)

    @cached_property
    def names(self) -> list[str]:
        """The names of all files, including those that will be skipped. Archives are listed."""
        return [
            name
            for source in self._sources
            for name in (
                [member.name for member in self._members_of(source)]
                if _ARCHIVE.search(source.name)
                else [source.name]
            )
        ]

    def __iter__(self) -> Iterator[Member]:
        return self.enter_context(closing(self._members()))

    def warn(self, message: str) -> None:
        """Warn about one file. Thousands of them may share a fault."""
        self._warnings += 1
        more = "There are more warnings about the files than are shown."
        self._warn(message if self._warnings <= _MAX_WARNINGS else more)

    def _warn(self, message: str) -> None:
        """Warn unless the message was given already, since a job may read its files twice."""
        if message not in self.context.monitor.warnings:
            self.context.monitor.warn(message)

    def _part(self) -> float:
        """Return the share of the current upload that has been read."""
        return self._member.fraction() if self._member else 0

    def _members(self) -> Generator[Member, None, None]:
        # Most bytes are valid in the other encodings, so a file in UTF-8 would be misread.
        if not codecs.lookup(self.read.encoding).name.startswith("utf-8"):
            refuse_mixed_encodings(self._decoded_files())
        threads = getattr(self.job.params, "threads", None) or available_cores()
        gave_text: dict[str, bool] = {}
        with closing(self._readable()) as readable:
            for member in with_parsed(readable, self.read, self.context, threads, self.skipped):
                self.has_text = gave_text.get(member.upload, False)
                yield member
                gave_text[member.upload] = self.has_text
        if not gave_text:
            self.skipped.refuse_if_any()
        for message in self.skipped.warnings():
            self._warn(message)
        blank = [name for name, has_text in gave_text.items() if not has_text]
        if 0 < len(blank) < len(gave_text):
            self._warn(
                f"{len(blank):,} of the job's files gave no text; the first is {blank[0]}. Check "
                "that each is complete, and that read.field names what holds its text."
            )

    def _readable(self) -> Generator[Member, None, None]:
        for source, size in zip(self._sources, self._sizes, strict=True):
            self._size, self._member = size, None
            if column_format(source.path) in ("npz", "projector") and not self.read.member:
                raise vectors_refused(source.name)
            watch = DiskSpaceGuard(source, self.read.member, self.context, self._part)
            for member in self._members_of(source, self.skipped.hidden.append, watch.count):
                if self._is_readable(member):
                    self._member = member
                    path = member.path.removeprefix(self._prefix)
                    yield replace(member, path=path) if member.name == source.name else member
            self._done, self._member = self._done + size, None

    def _is_readable(self, member: Member) -> bool:
        read = self.read
        if not read.format and is_site_asset(member.path) and self._has_html:
            self.skipped.by_cause[_ASSET].append(member.name)
            return False
        if member.is_parquet or (not read.format and format_of(member, read) in PARSED):
            return True
        if not (read.format or read.columns) and holds_vectors(member):
            raise vectors_refused(member.name)
        if read.format in ("pdf", "docx", "pptx", "xlsx") or not is_binary(member, read.encoding):
            return True
        self.skipped.binary.append(member.name)
        return False

    @cached_property
    def _has_html(self) -> bool:
        return "html" in map(format_named, self.names)

    def _decoded_files(self) -> Iterator[Member]:
        """Yield the files that `read.encoding` alone decodes."""
        for member in (member for source in self._sources for member in self._members_of(source)):
            is_text = format_of(member, self.read) not in {*PARSED, "parquet"} - {"markdown"}
            is_asset = is_site_asset(member.path) and self._has_html
            if is_text and not is_asset and not is_binary(member, self.read.encoding):
                yield member

    def _members_of(self, source: Source, *callbacks: Any) -> Iterator[Member]:
        return members(source, self.read.member, self.context.max_unpacked_bytes, *callbacks)
