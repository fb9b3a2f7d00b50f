"""What an algorithm is given, and how it reports back. Nothing here knows of the database."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wordkiln.arrays import Arrays
from wordkiln.artifacts.folder import StoredVersion


@dataclass(frozen=True)
class Source:
    """An uploaded file on local disk. `name` is the user's label; the path says nothing."""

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
    """Hears how a job is going. This one only collects warnings; the worker's also acts."""

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def report(self, progress: Progress, snapshot: Snapshot | None = None) -> None:
        """Call several times a second, from the job's main thread. It raises to stop the job.

        Pass `snapshot` wherever the job could resume from: it is called if a checkpoint is due.
        """

    def warn(self, message: str) -> None:
        self.warnings.append(message)


@dataclass(frozen=True)
class JobContext:
    sources: Mapping[str, Source]
    """Every upload that the job names."""
    scratch: Path
    """An empty folder on disk, removed when the job ends."""
    monitor: Monitor = field(default_factory=Monitor)
    base: StoredVersion | None = None
    align_to: StoredVersion | None = None
    checkpoint: Arrays | None = None
    """The last snapshot of an earlier try."""
    max_unpacked_bytes: int = 2**40
    """The most that one compressed file may unpack to."""
    ray_address: str | None = None


@dataclass(frozen=True)
class Built:
    """A finished model in its stored form."""

    arrays: Arrays
    dim: int
    vocab_size: int
    metrics: dict[str, Any]
