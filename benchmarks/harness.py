"""What every benchmark is given, and what it returns."""

import lzma
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TypeVar

from llvmlite.binding import get_host_cpu_name

Result = TypeVar("Result")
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

    @property
    def ratio(self) -> float:
        """How many times better than the peer."""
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

    def corpus(self, name: str) -> Path:
        """A file of the data folder, named without its `.xz`, unpacked for both sides to read."""
        path = self.scratch / name
        if not path.exists():
            with lzma.open(self.data / f"{name}.xz") as packed, path.open("wb") as plain:
                if self.lines is None:
                    shutil.copyfileobj(packed, plain)
                else:
                    plain.writelines(islice(packed, self.lines))
        return path


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result
