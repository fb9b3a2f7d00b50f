"""Sorting more items than memory holds."""

import heapq
import pickle
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any, TypeVar

Item = TypeVar("Item", bound=tuple[Any, ...])

# Merging holds one part of each run.
_PARTS = 512


def merge_runs(runs: Iterable[list[Item]], scratch: Path) -> Iterator[Item]:
    """Yield all items, stably sorted by their first elements.

    Each run is emptied once it is on disk, so only one is in memory at a time.
    """
    with NamedTemporaryFile(dir=scratch) as file:
        readers = []
        for run in runs:
            run.sort(key=itemgetter(0))
            step, bounds = len(run) // _PARTS + 1, [file.tell()]
            for start in range(0, len(run), step):
                pickle.dump(run[start : start + step], file)
                bounds.append(file.tell())
            run.clear()
            readers.append(_read(file, bounds))
        yield from heapq.merge(*readers, key=itemgetter(0))


def _read(file: IO[bytes], bounds: list[int]) -> Iterator[Any]:
    for start, end in pairwise(bounds):
        file.seek(start)
        yield from pickle.loads(file.read(end - start))
