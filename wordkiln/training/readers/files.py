"""Going through the files in a job's uploads."""

from collections.abc import Iterator, Sequence

from wordkiln.specs.reading import ReadSpec
from wordkiln.training.context import JobContext
from wordkiln.training.readers.unpack import Member, members


class Files:
    """One pass over the named uploads, and the files in those that are archives."""

    def __init__(self, names: Sequence[str], read: ReadSpec, context: JobContext) -> None:
        self._sources = [context.sources[name] for name in names]
        self._read = read
        self._context = context
        self._sizes = [source.path.stat().st_size for source in self._sources]
        self._total = sum(self._sizes) or 1
        self._done = self._size = 0
        self._member: Member | None = None
        self.has_text = False
        """The reader sets this once the upload in hand has given any text."""

    @property
    def fraction(self) -> float:
        part = self._member.fraction() if self._member else 0
        return min(1.0, (self._done + self._size * part) / self._total)

    def __iter__(self) -> Iterator[Member]:
        blank = []
        for source, size in zip(self._sources, self._sizes, strict=True):
            self._size, self.has_text = size, False
            for member in members(source, self._read.member, self._context.max_unpacked_bytes):
                self._member = member
                yield member
            self._done, self._member = self._done + self._size, None
            if not self.has_text:
                blank.append(source.name)
        if 0 < len(blank) < len(self._sources):
            self.warn(
                f"{len(blank):,} of the job's files gave no text; the first is {blank[0]}. Check "
                "that each is complete, and that read.field names what holds its text."
            )

    def warn(self, message: str) -> None:
        """A job may read its files twice."""
        if message not in self._context.monitor.warnings:
            self._context.monitor.warn(message)
