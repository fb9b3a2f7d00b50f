"""A job's files as documents, with their ids, labels, pairs and kept fields."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from wordkiln.core.context import JobContext
from wordkiln.core.specs.job import Job
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.readers.batches import Batch, Document, as_one_document
from wordkiln.readers.file_types import ARTICLES, format_named
from wordkiln.readers.files import Files
from wordkiln.readers.grouping import grouped
from wordkiln.readers.rows import RowReader
from wordkiln.readers.unsegmented_scripts import warn_of_unsegmented_script

__all__ = ["Batch", "Document", "DocumentReader", "with_file_ids"]

AnyJob = TypeVar("AnyJob", bound=Job)


class DocumentReader:
    """A re-iterable stream of a job's documents, the empty ones included.

    `files` and `read` override the job's own settings, for reading an evaluation's files.
    """

    def __init__(
        self,
        job: Job,
        context: JobContext,
        files: Sequence[str] | None = None,
        read: ReadSpec | None = None,
    ) -> None:
        self._job = job
        self._names = job.files if files is None else files
        self._read = read or job.read
        self._context = context
        self.fraction = 0.0
        """How much of the files has been read in this pass."""
        self.searched: list[str] = []
        """The fields that the last pass took as text or as titles."""
        self.skipped: dict[str, int] = {}
        """The number of files of each type that the last pass skipped."""

    def __iter__(self) -> Iterator[Document]:
        return chain.from_iterable(self.batches())

    def batches(self) -> Iterator[Batch]:
        """Yield non-empty batches.

        This is faster than iterating, which makes an object per document.
        """
        count, self.fraction = 0, 0.0
        for batch, fraction in self._batches():
            if not self._read.id_field:
                batch = replace(batch, ids=[*map(str, range(count, count + len(batch)))])
            count += len(batch)
            if self._names is self._job.files:
                warn_of_unsegmented_script("\n".join(batch.texts[:50]), self._job, self._context)
            self.fraction = max(self.fraction, fraction)
            yield batch
        self.fraction = 1.0

    def _batches(self) -> Iterator[tuple[Batch, float]]:
        with Files(self._job, self._names, self._read, self._context) as files:
            reader = RowReader(files)
            if self._read.group_by:
                rows = chain.from_iterable(map(reader.rows, files))
                yield from grouped(rows, self._context.scratch)
            else:
                for member in files:
                    batches: Iterator[Batch] = (rows.batch for rows in reader.rows(member))
                    if self._read.document == "file":
                        batches = as_one_document(batches)
                    yield from ((batch, files.fraction) for batch in batches)
            self.searched, self.skipped = [*reader.searched], files.skipped.counts


def with_file_ids(job: AnyJob, context: JobContext) -> AnyJob:
    """Return an index's job with `read.id_field` set to `file`, if it is of a folder of documents.

    That is an article, or several files of which some are not tables, unless the job or its base
    says what a document is.
    """
    read = job.read
    is_said = context.base or read.document or read.group_by or read.columns
    if job.kind != "index" or is_said or "id_field" in read.model_fields_set:
        return job
    names = Files(job, job.files, read, context).names
    forms = {read.format or format_named(name) or "text" for name in names}
    if forms & {*ARTICLES} or (len(names) > 1 and "text" in forms and not read.format):
        return job.model_copy(update={"read": read.model_copy(update={"id_field": "file"})})
    return job
