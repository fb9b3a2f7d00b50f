"""Measuring whether one version's stored text vectors can be searched with the next one's.

The texts that the app stored are unknown, so the measure draws texts from the earlier version's
vocabulary, each word as often as its corpus had it. A query is the first part of such a text.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from wordkiln.jit.arrays import Floats
from wordkiln.storage.folder import StoredVersion
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.results import InputType

METRIC = "stored_vectors"

Embed = Callable[[list[list[str]], InputType], Floats]

_TEXTS, TEXT_WORDS, _QUERY_WORDS = 1000, 10, 6
# Training again on a quarter more text loses up to 12 points, and an unrelated space nearly all.
_TOLERANCE = 0.15
_ROUNDING = 1e-9


def measure(earlier: StoredVersion, later: Embeddings) -> dict[str, Any]:
    """Return the figures of `compare` for word vectors that replace word vectors."""
    before = Embeddings.from_version(earlier)
    sides = (partial(_embed, embeddings) for embeddings in (before, later))
    return compare(earlier.name, sample_texts(before.vocabulary), *sides)


def compare(name: str, texts: list[list[str]], before: Embed, after: Embed) -> dict[str, Any]:
    """Return the shares of queries that find their stored text first, as each side embeds them."""
    stored, queries = before(texts, "document"), [text[:_QUERY_WORDS] for text in texts]
    later, dim = after(queries, "query"), stored.shape[1]
    return {
        "of": name,
        "dim": dim,
        "found_before": _share_found(before(queries, "query"), stored),
        "found": _share_found(later, stored) if later.shape[1] == dim else None,
    }


def shortfall(figures: dict[str, Any]) -> str | None:
    """Why the figures of `compare` show that stored vectors would stop working, if they do."""
    before, after = figures["found_before"], figures["found"]
    if after is None:
        return f"they have {figures['dim']} dimensions, and the new vectors have another number"
    if after < max(before - _TOLERANCE, before / 2):
        return f"{after:.0%} of sample queries find their text among them, where {before:.0%} did"
    return None


def sample_texts(vocabulary: Vocabulary) -> list[list[str]]:
    size, counts = len(vocabulary), vocabulary.counts
    # A file of vectors has no counts, but lists its words by falling frequency.
    weights = counts if counts is not None and counts.any() else 1 / np.arange(1, size + 1)
    shape = min(_TEXTS, size), TEXT_WORDS
    rows = np.random.default_rng(0).choice(size, shape, p=weights / weights.sum())
    return [list(map(vocabulary.word, text)) for text in rows.tolist()]


def _embed(embeddings: Embeddings, texts: list[list[str]], _: InputType) -> Floats:
    return embeddings.embed_batch(texts, normalize=True).vectors


def _share_found(queries: Floats, stored: Floats) -> float:
    cosines = queries.astype(np.float64) @ stored.T
    is_first = cosines.diagonal() >= cosines.max(axis=1) - _ROUNDING
    return float(np.mean(is_first & queries.any(axis=1)))
