"""Grouping the rows that share a key into one document, in bounded memory."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, count, groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordkiln.readers.batches import Batch, Document
from wordkiln.readers.external_sort import merge_runs
from wordkiln.readers.values import ITEM_GAP

RUN_BYTES = 1 << 27
"""About how much memory the rows may take before they go to disk."""

_ROW_BYTES = 250
_GROUP_BYTES = 600
_BATCH_BYTES = 1 << 20


class Rows(NamedTuple):
    batch: Batch
    keys: list[Any]
    """The group key of each row."""
    positions: list[float] | None = None
    """Each row's sort position in its group, or None to keep the order of the files."""


# A key; the number of its first row; that row as a Document's values; then every row's position,
# text and labels. Plain tuples are several times quicker than objects to write and read.
_Group = tuple[Any, int, tuple[Any, ...], list[float], list[str], list[str]]
_Numbered = tuple[int, tuple[Any, ...]]


def grouped(rows: Iterable[Rows], scratch: Path) -> Iterator[tuple[Batch, float]]:
    """Yield batches of groups, ordered by first row, each with the fraction of rows done.

    A group has the id and the fields of its first row, and the labels of all.
    """
    total, itemized = 0, False

    def counted() -> Iterator[Rows]:
        nonlocal total, itemized
        for each in rows:
            total, itemized = total + len(each.batch), each.batch.itemized
            yield each

    by_key = groupby(merge_runs(_gather(counted()), scratch), itemgetter(0))
    joined = (_join([*parts]) for _, parts in by_key)
    for run in _runs(merge_runs(_runs(joined, RUN_BYTES), scratch), _BATCH_BYTES):
        documents = (Document(*values) for _, values in run)
        for _, together in groupby(documents, lambda document: document.file):
            yield Batch.of([*together], itemized), run[-1][0] / total


def _gather(rows: Iterable[Rows]) -> Iterator[list[_Group]]:
    buffered: list[Rows] = []
    first = size = 0
    for each in rows:
        buffered.append(each)
        size += len(each.batch) * _ROW_BYTES * (1 + len(each.batch.fields))
        if (size := size + sum(map(len, each.batch.texts))) > RUN_BYTES:
            taken = sum(len(part.batch) for part in buffered)
            run, buffered, first, size = _groups(buffered, first), [], first + taken, 0
            yield run
    run, buffered = _groups(buffered, first), []
    yield run


def _groups(buffered: list[Rows], first: int) -> list[_Group]:
    """Group the buffered rows. Columns are reordered by NumPy, so Python loops only over groups."""
    leaders: dict[Any, int] = {}
    keys = chain.from_iterable(rows.keys for rows in buffered)
    leader_of = np.fromiter(map(leaders.setdefault, keys, count()), np.int64)
    order = np.argsort(leader_of, kind="stable")
    ends = np.searchsorted(leader_of[order], [*leaders.values()], "right").tolist()

    def in_order(parts: Iterable[Iterable[Any]]) -> list[Any]:
        values: list[Any] = np.fromiter(chain.from_iterable(parts), object)[order].tolist()
        return values

    texts = in_order(rows.batch.texts for rows in buffered)
    positions = in_order(rows.positions or [0.0] * len(rows.batch) for rows in buffered)
    labels = in_order(rows.batch.labels for rows in buffered)
    starts = [0, *accumulate(len(rows.batch) for rows in buffered)]
    groups = []
    for (key, leader), (start, end) in zip(leaders.items(), pairwise([0, *ends]), strict=True):
        at = bisect_right(starts, leader) - 1
        head = tuple(buffered[at].batch[leader - starts[at]])
        own_labels = [*chain.from_iterable(labels[start:end])]
        groups.append(
            (key, first + leader, head, positions[start:end], texts[start:end], own_labels)
        )
    return groups


def _join(parts: list[_Group]) -> _Numbered:
    _, number, (_, identifier, _, *rest), positions, texts, labels = parts[0]
    for *_, more_positions, more_texts, more_labels in parts[1:]:
        positions += more_positions
        texts += more_texts
        labels += more_labels
    ordered = map(texts.__getitem__, sorted(range(len(texts)), key=positions.__getitem__))
    text = ITEM_GAP.join(filter(None, ordered))
    return number, (text, identifier, tuple(dict.fromkeys(labels)), *rest)


def _runs(documents: Iterable[_Numbered], limit: int) -> Iterator[list[_Numbered]]:
    run, size = [], 0
    for document in documents:
        run.append(document)
        if (size := size + len(document[1][0]) + _GROUP_BYTES) > limit:
            yield run
            run, size = [], 0
    yield run
