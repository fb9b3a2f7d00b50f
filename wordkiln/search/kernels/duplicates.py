"""Finding near-duplicates by prefix filtering, with MinHash sketches to skip most exact checks.

A document is the bag of its terms, in which the n-th occurrence of a term is an element of its own.
Two documents' similarity is the Jaccard index of their bags: shared elements over all elements.

With bags sorted rarest first, two similar bags share an element near the start of both. So only
these prefixes have postings, and the words of a common template, which come last, cost little.
"""

import numpy as np

from wordkiln.jit.arrays import Array, Bytes, Counts, Ids
from wordkiln.jit.decorators import inline, kernel

Bags = tuple[Ids, Counts]
"""The elements of all bags, and where each bag starts."""
Postings = tuple[Counts, Counts, Ids, Ids]
"""Each element's start and end; then each posting's row and reach, by falling reach.

An element's *reach* in a bag is the size of the largest bag that can be similar to that bag, if the
element is the first that they share.
"""

SKETCH_SIZE = 128
UNGROUPED = -1

_MIXER = 0x2545F4914F6CDD1D
_GOLDEN = 0x1E3779B97F4A7C15


@kernel
def number_elements(bags: Bags, next_use: Ids, latest: Ids, numbered: int) -> int:
    """Turn terms into elements in place, and return the first number that is still free.

    A term's first use keeps its number, and `next_use` leads from each use to the next, or is 0.
    `latest` is scratch, with -1 for each term.
    """
    elements, bounds = bags
    for row in range(len(bounds) - 1):
        for at in range(bounds[row], bounds[row + 1]):
            term = elements[at]
            if latest[term] >= 0:
                if not next_use[latest[term]]:
                    next_use[latest[term]], numbered = numbered, numbered + 1
                elements[at] = next_use[latest[term]]
            latest[term] = elements[at]
        for at in range(bounds[row], bounds[row + 1]):
            if elements[at] < len(latest):
                latest[elements[at]] = -1
    return numbered


@kernel
def sketch_bags(bags: Bags, factors: Array, sketches: Bytes) -> None:
    """Fill each bag's row with a byte of each of its MinHashes, one for each odd factor.

    Two sketches agree at a position with a probability of at least their bags' Jaccard index.
    """
    elements, bounds = bags
    least = np.empty(SKETCH_SIZE, np.uint32)
    for row in range(len(bounds) - 1):
        for order in range(SKETCH_SIZE):
            least[order] = 0xFFFFFFFF
        for at in range(bounds[row], bounds[row + 1]):
            element = np.uint32(_mix(int(elements[at]) + 1) >> 32)
            for order in range(len(factors)):
                least[order] = min(least[order], np.uint32(element * factors[order]))
        for order in range(SKETCH_SIZE):
            sketches[row, order] = least[order] >> 4 & 0xFF


@kernel
def gather_groups(
    rows: tuple[int, int],
    bags: Bags,
    postings: Postings,
    sketches: Bytes,
    limits: tuple[float, int],
    state: tuple[Ids, Array, Ids],
) -> None:
    """Start a group at each ungrouped row of a range, and add the ungrouped rows similar to it.

    `limits` are the threshold, and the fewest positions at which sketches must agree. `state` has
    each row's group, named by its first row; each group's least similarity with that row; and the
    row that each row was last compared with. Grouped rows are dropped from the postings on the way.
    """
    (elements, bounds), (starts, ends, posted, reaches) = bags, postings
    (threshold, fewest), (firsts, scores, compared) = limits, state
    for row in range(rows[0], rows[1]):
        if firsts[row] != UNGROUPED:
            continue
        firsts[row], size = row, bounds[row + 1] - bounds[row]
        for place in range(size):
            reach = _reach(size, place, threshold)
            if reach < _smallest_similar(size, threshold):
                break
            element = elements[bounds[row] + place]
            kept = starts[element]
            while kept < ends[element] and reaches[kept] >= size:
                kept += 1
            for at in range(kept - 1, starts[element] - 1, -1):
                other = posted[at]
                if firsts[other] != UNGROUPED:
                    continue
                kept -= 1
                posted[kept], reaches[kept] = other, reaches[at]
                if compared[other] == row or bounds[other + 1] - bounds[other] > reach:
                    continue
                compared[other] = row
                if _agreement(sketches, row, other) >= fewest:
                    similarity = _similarity(bags, row, other, threshold)
                    if similarity >= threshold:
                        firsts[other], scores[row] = row, min(scores[row], similarity)
            starts[element] = kept


@kernel
def prefix_reaches(bounds: Counts, threshold: float, reaches: Ids) -> None:
    """Fill in each element's reach, or 0 past its bag's prefix. `bounds` start from 0."""
    for row in range(len(bounds) - 1):
        size = bounds[row + 1] - bounds[row]
        for place in range(size):
            reach = _reach(size, place, threshold)
            reaches[bounds[row] + place] = reach * (reach >= _smallest_similar(size, threshold))


@inline
def _reach(size: int, place: int, threshold: float) -> int:
    """Bags of sizes a and b must share (a + b) * t / (1 + t), and a - place elements are left."""
    return int((size - place) * (1 + threshold) / threshold - size + 1e-6)


@inline
def _smallest_similar(size: int, threshold: float) -> float:
    return size * threshold - 1e-6


@inline
def _mix(value: int) -> int:
    value *= _MIXER
    return (value ^ (value >> 29)) * _GOLDEN


@inline
def _agreement(sketches: Bytes, row: int, other: int) -> int:
    same = np.uint8(0)  # Counting in bytes lets whole registers be compared at once.
    for at in range(SKETCH_SIZE):
        same = np.uint8(same + (sketches[row, at] == sketches[other, at]))
    return int(same)


@inline
def _similarity(bags: Bags, row: int, other: int, threshold: float) -> float:
    """The Jaccard index of two sorted bags, or 0 as soon as it cannot reach the threshold."""
    elements, bounds = bags
    one, two = bounds[row], bounds[other]
    total = bounds[row + 1] - one + bounds[other + 1] - two
    shared, spare = 0, int(total * (1 - threshold) / (1 + threshold) + 1e-6)
    while one < bounds[row + 1] and two < bounds[other + 1] and spare >= 0:
        left, right = elements[one], elements[two]
        shared, spare = shared + (left == right), spare - (left != right)
        one, two = one + (left <= right), two + (right <= left)
    return shared / (total - shared) if spare >= 0 else 0.0
