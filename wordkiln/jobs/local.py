"""Training in the caller's process, with the code that a server's job runs."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wordkiln.core.context import JobContext, Monitor, Progress, Snapshot, Source
from wordkiln.core.specs.job import JOB_FIELDS, Job
from wordkiln.errors import DiskFull, InvalidInput
from wordkiln.jobs.run import run_job
from wordkiln.jobs.staging.job import Fields, Items, Staging
from wordkiln.registry import parse_job
from wordkiln.runtime.paths import Sources
from wordkiln.runtime.progress import Bars, describe_speed
from wordkiln.runtime.resources import translate_disk_full
from wordkiln.storage.folder import StoredVersion, digest

_SERVER_ONLY = ("alias", "gate", "notify", "engine", "actors")


def run_locally(
    fields: Fields,
    versions: dict[str, Any],
    inputs: tuple[Sources | None, Items, Items, Items],
    progress: bool | None,
    open_base: Callable[[], Any],
) -> tuple[StoredVersion, list[str]]:
    """Run a job on its files, texts, labels and ids. Return its version and its warnings."""
    full = DiskFull("the job's temporary files", "or set TMPDIR to another disk")
    with TemporaryDirectory(prefix="wordkiln-") as folder, translate_disk_full(Path(folder), full):
        staging = Staging(Path(folder), open_base=open_base)
        job = parse_job(staging.job(fields, *inputs))
        _refuse_server_fields(job)
        sources = {name: _source(name, path) for name, path in staging.uploads.items()}
        (work := Path(folder, "work")).mkdir()
        with Bars(shown=progress) as bars:
            monitor = _ShowingMonitor(bars)
            context = JobContext(sources, work, monitor, encoder=staging.encoder, **versions)
            return run_job(job, context), monitor.warnings


def _refuse_server_fields(job: Job) -> None:
    for name in _SERVER_ONLY:
        if (value := getattr(job, name, None)) and value != JOB_FIELDS[name].default:
            raise InvalidInput(
                f"{name} needs a server. Remove it, or train with `Client.train`.", param=name
            )


def _source(name: str, path: Path) -> Source:
    if path.is_dir():
        return Source(name, path)
    if not path.is_file():
        raise InvalidInput(f"{path} cannot be read twice. Give its lines as texts.", param="files")
    return Source(name, path, digest(path).sha256)


class _ShowingMonitor(Monitor):
    def __init__(self, bars: Bars) -> None:
        super().__init__()
        self._bars = bars
        self._stage, self._began = "", 0.0

    def report(self, progress: Progress, snapshot: Snapshot | None = None) -> None:
        if progress.stage != self._stage:
            self._stage, self._began = progress.stage, time.monotonic()
        spent, done = time.monotonic() - self._began, progress.fraction
        left = spent * (1 - done) / done if spent > 1 and 0 < done < 1 else None
        pace = describe_speed(progress.words_per_second, progress.loss, left)
        self._bars.show(progress.stage, progress.fraction, pace)

    def compiling(self, active: bool) -> None:
        if active:
            self._bars.show("compiling", None, "once on each machine")
