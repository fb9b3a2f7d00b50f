"""What every benchmark is given, and what it returns."""

import lzma
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from statistics import median
from typing import TypeVar

from llvmlite.binding import get_host_cpu_name

Result = TypeVar("Result")
RUNS = 3
_CPU: str = get_host_cpu_name()


@dataclass(frozen=True)
class Figure:
    """One row of the table. `ours` and `theirs` are in `unit`; `note` has the quality beside it."""

    work: str
    peer: str
    ours: float
    theirs: float
    unit: str = "s"
    higher_is_better: bool = False
    note: str = ""
    cpu: str = _CPU
    ratios: Sequence[float] = ()
    """The ratio of each turn, where the sides took turns."""

    @classmethod
    def of(
        cls,
        work: str,
        peer: str,
        ours: Sequence[float],
        theirs: Sequence[float],
        unit: str = "s",
        higher_is_better: bool = False,
        note: str = "",
    ) -> "Figure":
        """Return a figure from the medians of what `alternating` measured."""
        turns = zip(ours, theirs, strict=True)
        ratios = [a / b if higher_is_better else b / a for a, b in turns]
        medians = median(ours), median(theirs)
        return cls(work, peer, *medians, unit, higher_is_better, note, ratios=ratios)

    @property
    def ratio(self) -> float:
        """The factor by which Wordkiln beats the peer."""
        if self.ratios:
            return median(self.ratios)
        return self.ours / self.theirs if self.higher_is_better else self.theirs / self.ours


@dataclass(frozen=True)
class Trial:
    """One row of the table for choosing an algorithm. Scores are by the name of their column."""

    work: str
    seconds: float
    megabytes: float
    scores: dict[str, float]
    cpu: str = _CPU


@dataclass(frozen=True)
class Bench:
    data: Path
    """The folder of corpora and evaluation sets."""
    scratch: Path = field(compare=False)
    """An empty folder, removed afterwards."""
    threads: int = 2
    lines: int | None = None
    """Use only this many lines of each corpus, for a quick trial."""
    glove_tools: Path | None = None
    """The folder of Stanford's GloVe binaries."""
    more_data: Path | None = None
    """A second folder with `tasks/`, for the sets that only the encoders' benchmarks read."""

    def corpus(self, name: str) -> Path:
        """Unpack a corpus, named without its `.xz`, and return its path."""
        path = self.scratch / name
        if not path.exists():
            with lzma.open(self.data / f"{name}.xz") as packed, path.open("wb") as plain:
                if self.lines is None:
                    shutil.copyfileobj(packed, plain)
                else:
                    plain.writelines(islice(packed, self.lines))
        return path

    def task(self, folder: str, name: str) -> Path:
        """Return the path of a task's compressed file, named without its `.xz`."""
        path = Path("tasks", folder, f"{name}.xz")
        if self.more_data and not (self.data / path).exists():
            return self.more_data / path
        return self.data / path

    def task_lines(self, folder: str, name: str) -> list[str]:
        with lzma.open(self.task(folder, name), "rt", encoding="utf-8", newline="") as file:
            return list(file)


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def alternating(*sides: Callable[[], Result], runs: int = RUNS) -> list[list[Result]]:
    """Return each side's results. Sides alternate, so the machine's drift affects all alike."""
    turns = [[side() for side in sides] for _ in range(runs)]
    return [list(results) for results in zip(*turns, strict=True)]
