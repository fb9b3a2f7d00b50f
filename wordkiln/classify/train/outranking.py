"""Making discovered labels give way to those that a person gave."""

from collections import Counter

import numpy as np

from wordkiln.classify.kernels.sketches import sketch_rows
from wordkiln.classify.rows import DISCOVERED
from wordkiln.classify.train.examples import Rows
from wordkiln.classify.train.featurizing import Featurized
from wordkiln.classify.train.kernels.communities import add_by_group
from wordkiln.jit.arrays import Counts, Floats
from wordkiln.vectors.geometry import unit_rows

# A topic is replaced once this many labelled rows lie in it, and under a fifth of them agree.
_ENOUGH, _AGREEING = 3, 0.2
_ROWS_AT_ONCE, _MOST_GIVEN = 2048, 10_000


def outrank(rows: Rows, data: Featurized) -> None:
    """Relabel the discovered rows that are nearer to a labelled row than to their own topic.

    A labelled row lies in the topic whose centre is nearest. All rows of a replaced topic get the
    label of the nearest labelled row in it.
    """
    is_discovered = np.array(rows.kinds) == DISCOVERED
    labelled = np.array([*map(bool, rows.labels)])
    given = np.flatnonzero(~is_discovered & labelled)[:_MOST_GIVEN]
    others = np.flatnonzero(is_discovered)
    if not (len(given) and len(others)):
        return
    names, topics = np.unique([rows.labels[row][0] for row in others], return_inverse=True)
    blocks = [slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(others), _ROWS_AT_ONCE)]
    examples = _sketches(data, given)
    centres = np.zeros((len(names), examples.shape[1]), np.float32)
    for some in blocks:
        add_by_group(centres, _sketches(data, others[some]), topics[some])
    centres = unit_rows(centres)
    homes = (examples @ centres.T).argmax(axis=1)
    agreeing = Counter(
        home for row, home in zip(given, homes, strict=True) if names[home] in rows.labels[row]
    )
    counts = np.bincount(homes, minlength=len(names))
    is_replaced = np.array(
        [n >= _ENOUGH and agreeing[at] < _AGREEING * n for at, n in enumerate(counts)]
    )
    for some in blocks:
        vectors, own = _sketches(data, others[some]), topics[some]
        cosines, to_own = vectors @ examples.T, np.einsum("ij,ij->i", vectors, centres[own])
        cosines[is_replaced[own, None] & (homes == own[:, None])] += 0.1
        moves = is_replaced[own] | (cosines.max(axis=1) > to_own)
        for row, nearest in zip(others[some][moves], cosines.argmax(axis=1)[moves], strict=True):
            rows.labels[row] = rows.labels[given[nearest]][:1]


def _sketches(data: Featurized, rows: Counts) -> Floats:
    bounds, terms, values = data.inputs[:3]
    sizes = bounds[rows + 1] - bounds[rows]
    ends = np.cumsum(sizes)
    entries = np.arange(ends[-1]) + (bounds[rows + 1] - ends).repeat(sizes)
    return unit_rows(sketch_rows((np.append(0, ends), terms[entries], values[entries]), 2**31 - 1))
