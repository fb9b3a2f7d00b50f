"""The time and the memory that serving a version takes, against gensim's mapped vectors."""

import time
from pathlib import Path
from statistics import median

import psutil
from gensim.models import KeyedVectors

from benchmarks import servers
from benchmarks.harness import Figure, alternating, timed
from benchmarks.questions import MODEL, Questions, Side

_PEER = 'gensim, load(mmap="r")'
_WORKERS = 2
# Reading one word's vector maps at least this many rows around it.
_ROWS_PER_FAULT = 100
_PATIENCE = 120


def time_to_ready(data: Path, saved: Path) -> Figure:
    """Time the first query. The version must have no alias, or a server would preload it."""

    def ours() -> float:
        with servers.wordkiln(data) as server:
            return timed(lambda: Side(server, f"{MODEL}@1").answers(["/neighbors?word=king"]))[0]

    def theirs() -> float:
        return timed(lambda: KeyedVectors.load(str(saved), mmap="r").most_similar("king"))[0]

    our_seconds, their_seconds = alternating(ours, theirs)
    return Figure.of("Version ready to answer", _PEER, our_seconds, their_seconds)


def memory(data: Path, saved: Path, words: list[str]) -> Figure:
    """Measure each side's PSS, which would fall if another process mapped the same files."""
    questions = Questions.about(words[::_ROWS_PER_FAULT])

    def used(side: Side, files: Path) -> tuple[float, float]:
        deadline, parent = time.monotonic() + _PATIENCE, side.server.process
        while sum(_has_mapped(child, files) for child in parent.children()) < _WORKERS:
            if time.monotonic() > deadline:
                raise RuntimeError(f"Not every worker has mapped {files}")
            time.sleep(0.1)
        side.ask(questions.lookups, 1)
        side.ask(questions.neighbours, 1)
        return side.server.memory(), side.server.memory(files)

    def ours() -> tuple[float, float]:
        with servers.wordkiln(data, workers=_WORKERS) as server:
            return used(Side(server, MODEL), data / "versions")

    def theirs() -> tuple[float, float]:
        with servers.gensim(saved, workers=_WORKERS) as server:
            return used(Side(server), saved.parent)

    sides = alternating(ours, theirs)
    our_totals, their_totals = ([total for total, _ in side] for side in sides)
    our_files, their_files = (median(mapped for _, mapped in side) for side in sides)
    note = f"{our_files:.0f} MB of it is mapped files that workers share, against {their_files:.0f}"
    work = f"Memory (PSS), {_WORKERS} workers"
    return Figure.of(work, f"{_PEER}, behind FastAPI", our_totals, their_totals, "MB", note=note)


def _has_mapped(process: psutil.Process, folder: Path) -> bool:
    return any(area.path.startswith(str(folder)) for area in process.memory_maps())
