"""The inputs of a running job, and the monitor that it reports to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from wordkiln.jit.arrays import Arrays
from wordkiln.runtime.resources import available_cores
from wordkiln.runtime.sharding import Mapper, Threads
from wordkiln.storage.folder import StoredVersion


@dataclass(frozen=True)
class Source:
    """An uploaded file on local disk, or a local job's encoder folder. `name` is its label."""

    name: str
    path: Path
    sha256: str = ""


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float
    """How much of this stage is done, from 0 to 1."""
    words_per_second: float | None = None
    loss: float | None = None


Snapshot = Callable[[], Arrays]


class Monitor:
    """Receives a job's progress. This base class only collects warnings."""

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def report(self, progress: Progress, snapshot: Snapshot | None = None) -> None:
        """Report progress, several times a second, from the main thread. It raises to stop the job.

        Pass `snapshot` wherever the job could resume from: it is called if a checkpoint is due.
        """

    def compiling(self, active: bool) -> None:
        """Report, from any thread, that a kernel's compilation has begun or ended."""

    def warn(self, message: str) -> None:
        self.warnings.append(message)


class Cluster(Protocol):
    """Machines that share the work of one job."""

    @property
    def monitor(self) -> Monitor:
        """The job's monitor, which goes on reporting while the job waits for the cluster."""

    @property
    def mapper(self) -> Mapper: ...

    def run_epochs(self, learner: Any, plan: Any, context: "JobContext") -> dict[str, Any]:
        """Train word2vec's or fastText's learner on the cluster, and return the metrics."""


@dataclass(frozen=True)
class JobContext:
    sources: Mapping[str, Source]
    """Every upload that the job names."""
    scratch: Path
    """An empty folder on disk, removed when the job ends."""
    monitor: Monitor = field(default_factory=Monitor)
    base: StoredVersion | None = None
    align_to: StoredVersion | None = None
    replaces: StoredVersion | None = None
    """The version whose alias the job will take, if it keeps its space or its topics' names."""
    vectors: StoredVersion | None = None
    """The version that `params.vectors` names."""
    encoder: StoredVersion | None = None
    """The version that the job's encoder source names, if it names one."""
    checkpoint: Arrays | None = None
    """The last snapshot of an earlier try."""
    max_unpacked_bytes: int = 2**40
    """The most bytes that one compressed file may unpack to."""
    cluster: Cluster | None = None

    def mapper(self, threads: int | None) -> Mapper:
        """Return the mapper over shards: the cluster's, or else `threads` threads or all cores."""
        return self.cluster.mapper if self.cluster else Threads(threads or available_cores())


@dataclass(frozen=True)
class Built:
    """A finished model in its stored form."""

    arrays: Arrays
    dim: int
    vocab_size: int
    metrics: dict[str, Any]
    manifest: dict[str, Any] = field(default_factory=dict)
    """Further fields of the manifest, which override those taken from the job."""
