"""Training in the caller's process, with the code that a server's job runs."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wordkiln.core.context import JobContext, Monitor, Progress, Snapshot, Source
from wordkiln.core.specs.job import Job
from wordkiln.errors import DiskFull, InvalidInput, TrainingWarning
from wordkiln.jobs.run import run_job
from wordkiln.jobs.staging.job import Staging, with_versions_named
from wordkiln.model import Model, load
from wordkiln.registry import parse_job
from wordkiln.runtime.paths import Sources
from wordkiln.runtime.progress import Bars, describe_pace
from wordkiln.runtime.resources import naming_a_full_disk
from wordkiln.storage.folder import StoredVersion, digest

_SERVER_ONLY = ("alias", "gate", "notify", "engine", "actors")


def train(
    texts: Iterable[Any] | None = None,
    algorithm: str = "word2vec",
    *,
    files: Sources | None = None,
    labels: Iterable[Any] | None = None,
    ids: Iterable[Any] | None = None,
    progress: bool | None = None,
    **job: Any,
) -> Model:
    """Train a model in this process, on `texts` or on `files`.

    `texts` is any iterable of strings, token lists or records, and is read once. `labels` and
    `ids` have an item for each text. `files` are files, folders and patterns. The other keywords
    are a job's fields; `base`, `align_to` and `params["vectors"]` take a model or its folder.
    By default a progress bar is shown in a terminal and in Jupyter.

    >>> texts = ["the king rules the land", "the queen rules the sea"] * 100
    >>> wordkiln.train(texts, params={"dim": 16, "sample": 0})
    <Model model: words, word2vec, 6 × 16>
    """
    versions: dict[str, StoredVersion] = {}

    def take(field: str, given: Any) -> str:
        versions[field.removeprefix("params.")] = _version_of(field, given)
        return field

    fields = {"model": "model", **with_versions_named(job, take), "algorithm": algorithm}
    full = DiskFull("the job's temporary files", "or set TMPDIR to another disk")
    with TemporaryDirectory(prefix="wordkiln-") as folder, naming_a_full_disk(Path(folder), full):
        staging = Staging(Path(folder))
        spec = parse_job(staging.job(fields, files, texts, labels, ids))
        _refuse_server_fields(spec)
        sources = {name: _source(name, path) for name, path in staging.uploads.items()}
        (work := Path(folder, "work")).mkdir()
        with Bars(shown=progress) as bars:
            monitor = _ShowingMonitor(bars)
            version = run_job(spec, JobContext(sources, work, monitor, **versions))  # type: ignore[arg-type]
    for message in monitor.warnings:
        warnings.warn(message, TrainingWarning, stacklevel=2)
    return Model(version)


def import_file(path: Path, job: dict[str, Any]) -> Model:
    version = train(algorithm="import", files=[path], **job).version
    return Model(replace(version, name=str(path)))


def _version_of(field: str, given: Any) -> StoredVersion:
    if isinstance(given, str | PathLike):
        return load(given).version
    if not isinstance(given, Model):
        raise InvalidInput(
            f"{field} takes a model in this process, or its folder. `client.pull` fetches one.",
            param=field,
        )
    return given.version


def _refuse_server_fields(job: Job) -> None:
    for name in _SERVER_ONLY:
        if (value := getattr(job, name, None)) and value != Job.model_fields[name].default:
            raise InvalidInput(
                f"{name} needs a server. Remove it, or train with `Client.train`.", param=name
            )


def _source(name: str, path: Path) -> Source:
    if not path.is_file():
        raise InvalidInput(f"{path} cannot be read twice. Give its lines as texts.", param="files")
    return Source(name, path, digest(path).sha256)


class _ShowingMonitor(Monitor):
    def __init__(self, bars: Bars) -> None:
        super().__init__()
        self._bars = bars

    def report(self, progress: Progress, snapshot: Snapshot | None = None) -> None:
        pace = describe_pace(progress.words_per_second, progress.loss)
        self._bars.show(progress.stage, progress.fraction, pace)

    def compiling(self, active: bool) -> None:
        if active:
            self._bars.show("compiling", None, "once on each machine")
