"""One try at a job, in the child process: fetch what it pinned, do the work, publish the result."""

import logging
import shutil
from collections.abc import Callable
from functools import partial
from typing import Any

from sqlalchemy import Connection

from trainer.cluster import on_engine
from trainer.job.catching_up import CatchUp
from trainer.job.checkpoints import Checkpoints
from trainer.job.monitor import LeaseMonitor
from trainer.job.publishing import AliasMoved, JobResult, Version, publish_scores, publish_version
from trainer.job.retries import Result, retry_outages
from trainer.job.uploads import Uploads
from wordkiln.core.context import JobContext, Progress, Source
from wordkiln.core.refs import Ref
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.core.specs.job import Job
from wordkiln.errors import DamagedVersion, NotFound, WordkilnError
from wordkiln.jobs.run import run_job, write_built
from wordkiln.jobs.scoring import evaluate
from wordkiln.registry import kind_of, parse_job
from wordkiln.runtime.resources import translate_disk_full
from wordkiln.service.db.aliases import aliased_version
from wordkiln.service.db.database import Database
from wordkiln.service.db.leases import Lease, LeaseLost, Leases
from wordkiln.service.db.pins import PinnedVersion
from wordkiln.service.db.registry import resolve
from wordkiln.service.live import open_record
from wordkiln.service.settings import Settings
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.scratch import in_use
from wordkiln.storage.store import Store

log = logging.getLogger(__name__)


class Attempt:
    def __init__(self, settings: Settings, database: Database, store: Store, lease: Lease) -> None:
        self._settings = settings
        self._lease = lease
        self._database = database
        self._store = store
        self._leases = Leases(self._database, settings)
        self._scratch = self._store.scratch.path(str(lease))
        self._assigned = retry_outages(partial(self._leases.assignment, lease))
        self._checkpoints = Checkpoints(self._store, self._leases, lease, self._scratch)
        self._uploads = Uploads(store, self._scratch)
        self._monitor = LeaseMonitor(
            self._assigned.job.progress,
            self._checkpoints,
            self._uploads,
            settings.checkpoint_seconds,
        )

    def run(self) -> bool:
        """Finish the job unless its lease is lost, and return whether it succeeded."""
        try:
            with in_use(self._scratch), self._monitor.recording(self._leases, self._lease):
                error = self._work()
            if error is None:
                log.info("job succeeded")
                return True
            # On a full disk, this makes room to record the failure.
            shutil.rmtree(self._scratch, ignore_errors=True)
            retry_outages(partial(self._leases.fail, self._lease, error, self._monitor.warnings))
            log.warning("job failed", extra={"error": error})
        except LeaseLost:
            log.warning("job given up: it was cancelled, or its lease ran out")
        except AliasMoved:
            log.info("job will run again: its alias moved meanwhile")
        return False

    def _work(self) -> str | None:
        """Do the job, and return any failure as a sentence for the job's owner."""
        job, spec = self._assigned.job, self._assigned.spec
        try:
            with translate_disk_full(self._scratch):
                if job.kind == "train":
                    self._train(parse_job(spec))
                else:
                    self._evaluate(EvaluationSpec.model_validate(spec["evaluation"]))
        except (LeaseLost, AliasMoved):
            raise
        except WordkilnError as error:
            return error.message
        except MemoryError:
            return "Memory ran out. Lower dim or max_vocab, or give the trainer more memory."
        except Exception as error:
            log.exception("unexpected error")
            return f"The trainer met an unexpected error, {error!r}. Its log has the details."
        return None

    def _train(self, job: Job) -> None:
        self._assigned = retry_outages(partial(self._leases.follow_alias, self._lease, job))
        pins = self._assigned.pins
        folder = self._scratch / "version"
        folder.mkdir()
        with self._uploads.opened(pins.files) as sources:
            context = self._context(sources)
            with on_engine(job, context, self._settings.ray_address) as running:
                catch_up = CatchUp(self._lease.job_id, job, pins, run_job(job, running))
            missed = retry_outages(partial(self._read, catch_up.missed))
            stored = write_built(job, context, catch_up.take(missed), folder)
            current_scores = self._score_current(job, context)
        key = f"versions/{job.model}-{self._lease}"

        def commit() -> None:
            with self._leases.holding(self._lease) as connection:
                version = Version(key, *catch_up.finish(connection, stored, len(missed)))
                publish_version(connection, self._result(), job, pins, version, current_scores)

        def publish() -> None:
            files = self._store.files_to_link(stored)
            with self._leases.reserving(self._lease, key, files) as links:
                self._store.put_version(key, folder, links)
                retry_outages(commit)

        self._monitor.report(Progress("publishing", 0))
        retry_outages(publish)

    def _evaluate(self, spec: EvaluationSpec) -> None:
        pinned = self._assigned.pins.base
        assert pinned
        with self._uploads.opened(self._assigned.pins.files) as sources:
            context = self._context(sources)
            assert context.base
            scores = evaluate(context.base, spec, context)

        def commit() -> None:
            with self._leases.holding(self._lease) as connection:
                publish_scores(connection, self._result(), pinned.key, scores)

        retry_outages(commit)

    def _score_current(self, job: Job, context: JobContext) -> dict[str, dict[str, Any]]:
        """Score the version that a gate compares with on the same files, so that it is fair."""
        if not (job.gate and job.evaluation):
            return {}

        tasks = job.evaluation.tasks

        def find() -> PinnedVersion | None:
            with self._database.reading() as connection:
                current = aliased_version(connection, job.model, job.alias)
            return (
                PinnedVersion.of(current)
                if current and set(tasks) <= set(kind_of(current.manifest).evaluations)
                else None
            )

        current = retry_outages(find)
        if not (current and (version := self._open_if_whole(current))):
            return {}  # The gate then judges by the scores on record.
        return {current.key: evaluate(version, job.evaluation, context, job.read)}

    def _context(self, sources: dict[str, Source]) -> JobContext:
        pins = self._assigned.pins
        work = self._scratch / "work"
        work.mkdir()
        checkpoint = None
        if key := self._assigned.checkpoint:
            checkpoint = retry_outages(partial(self._checkpoints.load, key))
            if checkpoint is None:
                self._monitor.warn("The job's checkpoint could not be used, so it started again.")
        return JobContext(
            sources=sources,
            scratch=work,
            monitor=self._monitor,
            base=self._open(pins.base) if pins.base else None,
            align_to=self._open(pins.align_to) if pins.align_to else None,
            replaces=self._open_if_whole(pins.replaces) if pins.replaces else None,
            vectors=self._open(pins.vectors) if pins.vectors else None,
            encoder=self._open(pins.encoder) if pins.encoder else None,
            checkpoint=checkpoint,
            max_unpacked_bytes=self._settings.max_unpacked_bytes,
        )

    def _open(self, version: PinnedVersion) -> StoredVersion:
        record = retry_outages(partial(self._read, partial(resolve, ref=Ref.parse(version.name))))
        return retry_outages(partial(open_record, self._database, self._store, record))

    def _read(self, read: Callable[[Connection], Result]) -> Result:
        with self._database.reading() as connection:
            return read(connection)

    def _open_if_whole(self, version: PinnedVersion) -> StoredVersion | None:
        try:
            return self._open(version)
        except (DamagedVersion, NotFound) as damage:
            self._monitor.warn(damage.message)
            return None

    def _result(self) -> JobResult:
        return JobResult(
            self._lease.job_id, self._monitor.tracker.finished(), self._monitor.warnings
        )
