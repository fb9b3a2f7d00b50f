"""Giving a job's index the writes that its alias has taken since the job began.

A job on the alias's own version takes the writes after that version. Any other takes those since it
was queued, when its files were fixed.
"""

from sqlalchemy import Connection, select

from trainer.job.publishing import AliasMoved
from wordkiln.core.refs import Ref
from wordkiln.core.specs.job import Job
from wordkiln.search.model import Index
from wordkiln.search.updating import size_metrics
from wordkiln.service.db.pins import Pins
from wordkiln.service.db.tables import jobs
from wordkiln.service.db.writes import (
    Write,
    backlog_of,
    read_head,
    writes_before,
    writes_between,
)
from wordkiln.service.live import with_writes
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest


class CatchUp:
    def __init__(self, job_id: str, job: Job, pins: Pins, built: StoredVersion) -> None:
        self._job_id, self._job, self._built = job_id, job, built
        follows = pins.base and "base" in job.following
        self._base = int(Ref.parse(pins.base.name).target) if pins.base and follows else None
        self._index: Index | None = None
        self._taken: list[Write] = []

    def missed(self, connection: Connection) -> list[Write]:
        """Return all of the writes that the job's version must have by now."""
        model, alias = self._job.model, self._job.alias
        head = (
            alias and self._built.manifest.kind == "index" and read_head(connection, model, alias)
        )
        if not head:
            return []
        if self._base is None:
            queued = connection.scalar(select(jobs.c.created).where(jobs.c.id == self._job_id))
            return writes_before(connection, model, head.last_write, since=queued)
        if (chain := writes_between(connection, model, self._base, head.number)) is None:
            raise AliasMoved
        return chain

    def take(self, chain: list[Write]) -> StoredVersion:
        """Return the job's version with these writes, of which it may have the first already."""
        if chain[: len(self._taken)] != self._taken:  # The alias was rolled back.
            raise AliasMoved
        if not chain:
            return self._built
        index, name = self._index or Index(self._built), self._built.name
        self._index, self._taken = with_writes(index, chain[len(self._taken) :], name), chain
        manifest, version = self._built.manifest, self._index.version
        metrics = manifest.metrics | size_metrics(self._index.segments) | {"writes": len(chain)}
        sizes = {"vocab_size": version.manifest.vocab_size, "metrics": metrics}
        return StoredVersion(name, None, manifest.model_copy(update=sizes), version.arrays)

    def finish(
        self, connection: Connection, stored: Manifest, in_folder: int
    ) -> tuple[Manifest, dict[str, int]]:
        """Return the manifest and the log's columns for a folder that has so many of the writes.

        The few writes that have come since stay in the log, as those of any version do.
        """
        chain = self.missed(connection)
        manifest = self.take(chain).manifest.model_copy(update={"files": stored.files})
        head = self._job.alias and read_head(connection, self._job.model, self._job.alias)
        last, rest = head.last_write if head else 0, chain[in_folder:]
        backlog = sum(backlog_of(write.content) for write in rest)
        folder_write = rest[0].previous if rest else last
        return manifest, {"folder_write": folder_write, "last_write": last, "backlog": backlog}
