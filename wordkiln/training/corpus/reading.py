"""A job's files as blocks of documents, each small enough to be one task."""

from collections.abc import Callable, Iterator

from wordkiln.errors import TooLarge
from wordkiln.specs.job import Job
from wordkiln.text.streams import DOCUMENT_END
from wordkiln.training.context import JobContext
from wordkiln.training.readers.decoding import MAX_RECORD_CHARS
from wordkiln.training.readers.documents import marked_text
from wordkiln.training.readers.unpack import members

BLOCK_CHARS = 1 << 21


class BlockReader:
    """Yields the same blocks whenever it is iterated, however they are then shared out.

    `last_gap` says where a document that is longer than a block may be parted. Without it,
    every block holds whole documents.
    """

    def __init__(
        self,
        job: Job,
        context: JobContext,
        last_gap: Callable[[str], int] | None = None,
        block_chars: int | None = None,
    ) -> None:
        self._job = job
        self._context = context
        self._last_gap = last_gap
        self._block_chars = block_chars or BLOCK_CHARS
        self.fraction = 0.0
        """How much of the files has been read."""

    def __iter__(self) -> Iterator[str]:
        held: list[str] = []
        size = 0
        for name, piece in self._pieces():
            held.append(piece)
            size += len(piece)
            if size < self._block_chars:
                continue
            if self._last_gap or DOCUMENT_END in piece:
                text = "".join(held)
                cut = text.rfind(DOCUMENT_END) + 1
                if self._last_gap and not cut:
                    cut = self._last_gap(text)
                yield text[:cut]
                held, size = [text[cut:]], len(text) - cut
            elif size > MAX_RECORD_CHARS:
                raise TooLarge(
                    f"{name} has a document of more than {MAX_RECORD_CHARS:,} characters, the "
                    "most that tfidf takes. Put each document on a line of its own.",
                    param="files",
                )
        if size:
            yield "".join(held)

    def _pieces(self) -> Iterator[tuple[str, str]]:
        context, read = self._context, self._job.read
        sources = [context.sources[name] for name in self._job.files]
        sizes = [source.path.stat().st_size for source in sources]
        done, total = 0, sum(sizes) or 1
        blank = []
        for source, size in zip(sources, sizes, strict=True):
            has_text = False
            for member in members(source, read.member, context.max_unpacked_bytes):
                for piece in marked_text(member, read, self._warn):
                    self.fraction = max(self.fraction, (done + size * member.fraction()) / total)
                    has_text = has_text or bool(piece.replace(DOCUMENT_END, "").strip())
                    yield member.name, piece
            done += size
            if not has_text:
                blank.append(source.name)
        if 0 < len(blank) < len(sources):
            self._warn(
                f"{len(blank):,} of the job's files gave no text; the first is {blank[0]}. Check "
                "that each is complete, and that read.field names what holds its text."
            )

    def _warn(self, message: str) -> None:
        """A job may read its files twice."""
        if message not in self._context.monitor.warnings:
            self._context.monitor.warn(message)
