"""Iterating over the text files in a job's uploads."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from wordkiln.core.context import JobContext, Source
from wordkiln.core.specs.job import Job
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput
from wordkiln.readers.archives import OfficeDocument
from wordkiln.readers.binary_files import is_binary
from wordkiln.readers.disk_space import DiskSpaceGuard
from wordkiln.readers.unpack import Member, members
from wordkiln.readers.vector_files import holds_vectors, vectors_refused
from wordkiln.storage.vector_formats import column_format

_MAX_WARNINGS = 20
_NAMES_SHOWN = 50


class Files(ExitStack):
    """One pass over the named uploads, and the files in those that are archives.

    Leaving it closes the file in hand.
    """

    def __init__(self, job: Job, names: Sequence[str], read: ReadSpec, context: JobContext) -> None:
        super().__init__()
        # Our client files a job's uploads under its model's name, which is no folder of the user's.
        prefix = f"{job.model}/"
        self._prefix = prefix if all(name.startswith(prefix) for name in names) else ""
        self.read = read
        self.context = context
        self.has_text = False
        """The reader sets this once the current upload has given any text."""
        self._sources = [context.sources[name] for name in names]
        self._sizes = [source.path.stat().st_size for source in self._sources]
        self._total = sum(self._sizes) or 1
        self._done = self._size = self._warnings = 0
        self._member: Member | None = None
        self._binary: list[str] = []
        self._hidden: list[str] = []

    @property
    def fraction(self) -> float:
        return min(1.0, (self._done + self._size * self._part()) / self._total)

    def _part(self) -> float:
        """Return the share of the current upload that has been read."""
        return self._member.fraction() if self._member else 0

    def __iter__(self) -> Iterator[Member]:
        return self.enter_context(closing(self._members()))

    def _members(self) -> Generator[Member, None, None]:
        blank, opened = [], 0
        for source, size in zip(self._sources, self._sizes, strict=True):
            self._size, self._member, self.has_text = size, None, False
            for member in self._text_files(source):
                self._member = member
                yield member
            opened += self._member is not None
            if self._member and not self.has_text:
                blank.append(source.name)
            self._done, self._member = self._done + size, None
        if self._binary and not opened:
            raise InvalidInput(
                f"{_listed(self._binary)}: not text, but a picture, a PDF, an office document or "
                "other binary data. Save it as plain text, CSV, JSON or Parquet. If it is UTF-16 "
                "text, set read.encoding to utf-16-le or utf-16-be.",
                param="files",
            )
        if skipped := self._binary + self._hidden:
            self._warn(f"Skipped {len(skipped):,} file(s), hidden or not text: {_listed(skipped)}.")
        if 0 < len(blank) < opened:
            self._warn(
                f"{len(blank):,} of the job's files gave no text; the first is {blank[0]}. Check "
                "that each is complete, and that read.field names what holds its text."
            )

    def warn(self, message: str) -> None:
        """Warn about one file. Thousands of them may share a fault."""
        self._warnings += 1
        more = "There are more warnings about the files than are shown."
        self._warn(message if self._warnings <= _MAX_WARNINGS else more)

    def _warn(self, message: str) -> None:
        """Warn unless the message was given already, since a job may read its files twice."""
        if message not in self.context.monitor.warnings:
            self.context.monitor.warn(message)

    def _text_files(self, source: Source) -> Iterator[Member]:
        limit, chosen = self.context.max_unpacked_bytes, self.read.member
        if column_format(source.path) in ("npz", "projector") and not chosen:
            raise vectors_refused(source.name)
        watch = DiskSpaceGuard(source, chosen, self.context, self._part)
        try:
            for member in members(source, chosen, limit, self._hidden.append, watch.count):
                if not (self.read.format or self.read.columns) and holds_vectors(member):
                    raise vectors_refused(member.name)
                if member.is_parquet or not is_binary(member, self.read.encoding):
                    is_upload = member.name == source.name
                    yield (
                        replace(member, path=member.path.removeprefix(self._prefix))
                        if is_upload
                        else member
                    )
                else:
                    self._binary.append(member.name)
        except OfficeDocument:
            self._binary.append(source.name)


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
