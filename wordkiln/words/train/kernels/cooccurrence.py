"""Summing co-occurrences: words d places apart in a document add 1/d to their entry of X.

X is symmetric, so only entries with column <= row are kept. An entry is two int64: row << 32 |
column, and the sum in units of 1/`ONE`. Integer sums are the same in any order, and a row's columns
come in order of first occurrence, so the result does not depend on how the text is split.

Row r belongs to stripe r % stripes, which gives every stripe its share of frequent and rare words.
"""

import numpy as np

from wordkiln.jit.arrays import Counts, Ids
from wordkiln.jit.decorators import inline, kernel

ONE = 2**24
ENTRY_BYTES = 16


@kernel
def group(keys: Ids, size: int) -> tuple[Counts, Counts]:
    """Group indices by key: key k has `places[starts[k]:starts[k + 1]]`. Skip negative keys."""
    starts = np.zeros(size + 2, np.int64)
    for key in keys:
        if key >= 0:
            starts[key + 2] += 1
    starts = np.cumsum(starts)
    places = np.empty(starts[-1], np.int64)
    for place, key in enumerate(keys):
        if key >= 0:
            places[starts[key + 1]] = place
            starts[key + 1] += 1
    return starts[:-1], places


@inline
def _add(sums: Counts, entries: Counts, count: int, column: int, amount: int) -> int:
    """Add to a column of the current row, and start the column's entry if it is new."""
    entries[np.uintp(count), 0] = column
    count += int((sums[np.uintp(column)] == 0) & (amount != 0))
    sums[np.uintp(column)] += amount
    return count


@inline
def _close_row(row: int, sums: Counts, entries: Counts) -> None:
    for at in range(len(entries)):
        column = entries[at, 0]
        entries[at, 0], entries[at, 1] = row << 32 | column, sums[np.uintp(column)]
        sums[np.uintp(column)] = 0


@kernel
def count_pairs(
    ids: Ids, margins: tuple[int, int], window: int, size: int, stripes: int
) -> tuple[Counts, Counts]:
    """The entries of the words `ids[margins[0]:margins[1]]`, and where each stripe starts."""
    starts, places = group(ids[margins[0] : margins[1]], size)
    amounts = np.rint(ONE / np.arange(1, window + 1)).astype(np.int64)
    entries = np.empty((len(ids) * window + 1, 2), np.int64)
    sums, bounds = np.zeros(size, np.int64), np.zeros(stripes + 1, np.int64)
    count = 0
    for stripe in range(stripes):
        for row in range(stripe, size, stripes):
            first = count
            for at in range(starts[row], starts[row + 1]):
                place = places[at] + margins[0]
                for side, room in ((-1, place), (1, len(ids) - 1 - place)):
                    for gap in range(min(window, room)):
                        column = ids[np.uintp(place + side * (gap + 1))]
                        if column < 0:
                            break
                        count = _add(sums, entries, count, column, amounts[gap] * (column <= row))
            _close_row(row, sums, entries[first:count])
        bounds[stripe + 1] = count
    return entries[:count], bounds


@kernel
def merge(parts: Counts, stripe: int, size: int, stripes: int) -> Counts:
    """Sum one stripe's entries from several parts of the text, given end to end."""
    rows = range(stripe, size, stripes)
    starts, places = group((parts[:, 0] >> 32).astype(np.int32) // np.int32(stripes), len(rows))
    entries, sums = np.empty((len(parts) + 1, 2), np.int64), np.zeros(size, np.int64)
    count = 0
    for index, row in enumerate(rows):
        first = count
        for at in range(starts[index], starts[index + 1]):
            key, amount = parts[places[at], 0], parts[places[at], 1]
            count = _add(sums, entries, count, key & 0xFFFFFFFF, amount)
        _close_row(row, sums, entries[first:count])
    return entries[:count]
