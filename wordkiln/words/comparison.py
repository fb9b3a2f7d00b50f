"""How words' vectors and neighbours changed between two versions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln.jit.arrays import Counts
from wordkiln.runtime.pacing import paced
from wordkiln.text.comparison import shared_rows
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.geometry import cosines, mean_cosine
from wordkiln.words.drift import measure_drift

# A word whose drift is less than this, and whose neighbours stay, has not moved.
_STILL = 1e-4


@dataclass(frozen=True)
class NeighborOverlap:
    k: int
    words: int
    """How many shared words were compared."""
    overlap: float
    """The mean share of its `k` neighbours that a word kept."""


@dataclass(frozen=True)
class MovedWord:
    word: str
    drift: float
    """The mean change in the word's cosine with its old and new neighbours."""
    overlap: float
    cosine: float | None
    """The cosine between the word's two vectors."""
    before: list[str]
    after: list[str]


def vector_changes(
    earlier: Embeddings, later: Embeddings, k: int, limit: int, top_words: int
) -> dict[str, Any]:
    """Return the words that moved most, the overlap of neighbours, and the mean cosine of shared
    words.

    Neighbours are sought among the first `top_words` shared words only, so that a word does not
    seem to move just because others were added near it.
    """
    pairs = shared_rows(later.vocabulary, earlier.vocabulary)
    pairs = pairs[(later.norms[pairs[:, 0]] > 0) & (earlier.norms[pairs[:, 1]] > 0)]
    comparable = len(pairs) > 0 and earlier.dim == later.dim
    agreement = mean_cosine(later.table, earlier.table, pairs) if comparable else None
    moved, neighbors = _movement(earlier, later, pairs[:top_words], k, limit)
    return {"moved": moved, "neighbors": neighbors, "mean_cosine": agreement}


def _movement(
    earlier: Embeddings, later: Embeddings, pairs: Counts, k: int, limit: int
) -> tuple[list[MovedWord], NeighborOverlap | None]:
    if len(pairs) < 2:
        return [], None
    k = min(k, len(pairs) - 1)
    new, old = later.table[pairs[:, 0]], earlier.table[pairs[:, 1]]
    drift = measure_drift(old, new, k)
    agreement = cosines(old, new).tolist() if earlier.dim == later.dim else [None] * len(pairs)
    words = [later.vocabulary.word(row) for row in pairs[:, 0]]
    farthest = np.argsort(-drift.distance, kind="stable")[:limit]
    farthest = farthest[(drift.distance[farthest] > _STILL) | (drift.overlap[farthest] < 1)]
    moved = [
        MovedWord(
            word=words[place],
            drift=float(drift.distance[place]),
            overlap=float(drift.overlap[place]),
            cosine=agreement[place],
            before=[words[neighbor] for neighbor in drift.before[place]],
            after=[words[neighbor] for neighbor in drift.after[place]],
        )
        for some in paced(len(farthest), 256)
        for place in farthest[some]
    ]
    return moved, NeighborOverlap(k, len(pairs), float(drift.overlap.mean()))
