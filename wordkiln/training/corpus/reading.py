"""A job's files as blocks of documents, each small enough to be one task."""

from collections.abc import Callable, Iterator
from itertools import chain

from wordkiln.core.context import JobContext
from wordkiln.core.specs.job import Job
from wordkiln.errors import TooLarge
from wordkiln.readers.decoding import MAX_RECORD_CHARS
from wordkiln.readers.documents import DocumentReader
from wordkiln.readers.file_types import format_of
from wordkiln.readers.files import Files
from wordkiln.readers.formats import plain_chunks
from wordkiln.readers.rows import RowReader
from wordkiln.readers.unpack import Member
from wordkiln.readers.unsegmented_scripts import warn_of_unsegmented_script
from wordkiln.text.streams import DOCUMENT_END

BLOCK_CHARS = 1 << 21

_TEXT_ALONE: dict[str, object] = {"id_field": None, "label_field": None, "keep_fields": []}


class BlockReader:
    """An iterable of text blocks, which are the same each time, however they are then shared out.

    `last_gap` says where a document that is longer than a block may be split. Without it, every
    block holds whole documents. With `read.pair_field`, documents 2i and 2i + 1 are a pair.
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
        """The fraction of the files that has been read."""

    def __iter__(self) -> Iterator[str]:
        for block in self._blocks():
            warn_of_unsegmented_script(block, self._job, self._context)
            yield block

    def _blocks(self) -> Iterator[str]:
        held: list[str] = []
        size = 0
        for name, chunk in self._chunks():
            held.append(chunk)
            size += len(chunk)
            if size < self._block_chars:
                continue
            if self._last_gap or DOCUMENT_END in chunk:
                text = "".join(held)
                end = text.rfind(DOCUMENT_END) + 1
                if self._last_gap and not end:
                    end = self._last_gap(text)
                yield text[:end]
                held, size = [text[end:]], len(text) - end
            elif size > MAX_RECORD_CHARS:
                raise TooLarge(
                    f"{name} has a document of more than {MAX_RECORD_CHARS:,} characters, the "
                    "most that tfidf takes. Put each document on a line of its own.",
                    param="files",
                )
        if size:
            yield "".join(held)

    def _chunks(self) -> Iterator[tuple[str, str]]:
        """Yield each file's name with chunks of its text, with a mark after each document."""
        read = self._job.read.model_copy(update=_TEXT_ALONE)
        if read.group_by or read.pair_field:
            documents = DocumentReader(self._job, self._context, read=read)
            for batch in documents.batches():
                self.fraction = max(self.fraction, documents.fraction)
                sides = zip(batch.texts, batch.pairs, strict=True) if batch.pairs else [batch.texts]
                yield batch.file, batch.block(chain.from_iterable(sides))
            return
        with Files(self._job, self._job.files, read, self._context) as files:
            rows = RowReader(files)
            for member in files:
                for chunk in marked_text(member, rows, files):
                    self.fraction = max(self.fraction, files.fraction)
                    yield member.name, chunk
                yield member.name, DOCUMENT_END


def marked_text(member: Member, rows: RowReader, files: Files) -> Iterator[str]:
    """Stream a file's text in chunks, so that a line or a file may be of any length."""
    end = "\n" if files.read.document == "file" else DOCUMENT_END
    if format_of(member, files.read) == "text":
        for chunk in plain_chunks(member, files.read, files.warn):
            files.has_text = files.has_text or bool(chunk.strip())
            yield chunk.replace("\n", end)
    else:
        for batch, _, _ in rows.rows(member):
            # Each item has its own end already.
            joint = "" if batch.itemized and end != DOCUMENT_END else end
            yield batch.block().replace(DOCUMENT_END, joint)
