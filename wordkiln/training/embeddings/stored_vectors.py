"""Measuring whether one version's stored text vectors can be searched with the next one's.

The texts that the app stored are unknown, so the measure draws texts from the earlier version's
vocabulary, each word as often as its corpus had it. A query is the first part of such a text.
"""

from typing import Any

import numpy as np

from wordkiln.jit.arrays import Floats
from wordkiln.storage.folder import StoredVersion
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.vectors.embeddings import Embeddings

METRIC = "stored_vectors"

_TEXTS, _TEXT_WORDS, _QUERY_WORDS = 1000, 10, 6
# Training again on a quarter more text loses up to 12 points, and an unrelated space nearly all.
_TOLERANCE = 0.15
_ROUNDING = 1e-9


def measure(earlier: StoredVersion, later: Embeddings) -> dict[str, Any]:
    """Return the shares of queries that find their stored text first, embedded by each version."""
    before = Embeddings.from_version(earlier)
    texts = _sample_texts(before.vocabulary)
    queries = [text[:_QUERY_WORDS] for text in texts]
    stored = before.embed_batch(texts, normalize=True).vectors

    def found(embeddings: Embeddings) -> float:
        return _share_found(embeddings.embed_batch(queries, normalize=True).vectors, stored)

    return {
        "of": earlier.name,
        "dim": before.dim,
        "found_before": found(before),
        "found": found(later) if later.dim == before.dim else None,
    }


def shortfall(figures: dict[str, Any]) -> str | None:
    """Return why the figures of `measure` show that stored vectors would break, if they do."""
    before, after = figures["found_before"], figures["found"]
    if after is None:
        return f"they have {figures['dim']} dimensions, and the new vectors have another number"
    if after < max(before - _TOLERANCE, before / 2):
        return f"{after:.0%} of sample queries find their text among them, where {before:.0%} did"
    return None


def _sample_texts(vocabulary: Vocabulary) -> list[list[str]]:
    size, counts = len(vocabulary), vocabulary.counts
    # A file of vectors has no counts, but lists its words by falling frequency.
    weights = counts if counts is not None and counts.any() else 1 / np.arange(1, size + 1)
    shape = min(_TEXTS, size), _TEXT_WORDS
    rows = np.random.default_rng(0).choice(size, shape, p=weights / weights.sum())
    return [list(map(vocabulary.word, text)) for text in rows.tolist()]


def _share_found(queries: Floats, stored: Floats) -> float:
    cosines = queries.astype(np.float64) @ stored.T
    is_first = cosines.diagonal() >= cosines.max(axis=1) - _ROUNDING
    return float(np.mean(is_first & queries.any(axis=1)))
