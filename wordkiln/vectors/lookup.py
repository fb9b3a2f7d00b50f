"""From what a user names (a word, a text, a raw vector) to vectors, and comparing those."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from wordkiln.arrays import Array, Floats
from wordkiln.errors import InvalidInput, UnknownWord
from wordkiln.vectors.embeddings import Embeddings, Entry
from wordkiln.vectors.results import Metric, Missing, MissingVector, Pooling, Query, WordVector
from wordkiln.vectors.spelling import shorten, unknown_word

_LARGEST = float(np.finfo(np.float32).max)


class Target(NamedTuple):
    """A query's vector. If the query was a word, `entry` is what that was found as."""

    vector: Floats
    entry: Entry | None = None


def find_word(embeddings: Embeddings, word: str, missing: str, param: str) -> Entry | None:
    entry = embeddings.find(word)
    if entry is None and missing == "error":
        raise unknown_word(embeddings.vocabulary, word, param)
    return entry


def find_target(
    embeddings: Embeddings, query: Query, missing: Missing, param: str
) -> Target | None:
    match query:
        case str():
            entry = find_word(embeddings, query, missing, param)
            return None if entry is None else Target(entry.vector, entry)
        case {"text": str(text)}:
            pooled = embeddings.embed(text)
            if not pooled.known and missing == "error":
                raise UnknownWord(
                    f"The model knows no word of the text {shorten(text)}. In a batch, "
                    '"missing": "null" passes over such texts.',
                    param=param,
                )
            return Target(pooled.vector) if pooled.known else None
        case {"vector": numbers}:
            return Target(_raw_vector(numbers, embeddings.dim, param))
        case Mapping():
            raise InvalidInput('Give a word, {"text": ...} or {"vector": ...}.', param=param)
    return Target(_raw_vector(query, embeddings.dim, param))


def word_vectors(
    embeddings: Embeddings, words: Sequence[str], normalize: bool, missing: MissingVector
) -> list[WordVector]:
    absent = np.zeros(embeddings.dim, np.float32) if missing == "zeros" else None
    found = []
    for word in words:
        entry = find_word(embeddings, word, missing, "words")
        if entry is None:
            found.append(WordVector(word, None, absent, "missing"))
        else:
            vector = unit(entry.vector) if normalize else entry.vector
            found.append(WordVector(word, entry.key, vector, entry.source))
    return found


def compare(
    embeddings: Embeddings,
    pair: Sequence[Query],
    metric: Metric,
    missing: Missing,
    params: tuple[str, str] = ("pairs", "pairs"),
) -> float | None:
    if isinstance(pair, str) or len(pair) != 2:
        raise InvalidInput('A pair has two sides, like ("king", "queen").', param="pairs")
    first = find_target(embeddings, pair[0], missing, params[0])
    second = find_target(embeddings, pair[1], missing, params[1])
    return _score(first.vector, second.vector, metric) if first and second else None


def match(
    embeddings: Embeddings, query: str, texts: Sequence[str], pooling: Pooling | None
) -> list[float]:
    """Each text's cosine with the query; 0 where either has no known word."""
    asked = embeddings.embed(query, pooling).vector
    return [_score(asked, embeddings.embed(text, pooling).vector, "cosine") for text in texts]


def unit(vector: Array) -> Floats:
    """The vector at length 1; zeros stay zeros. Squares of float32 can overflow, hence float64."""
    wide = vector.astype(np.float64)
    wide /= math.sqrt(wide.dot(wide)) or 1
    return wide.astype(np.float32)


def _score(first: Floats, second: Floats, metric: Metric) -> float:
    """The cosine, which is 0 with a zero vector, or the Euclidean distance."""
    a, b = first.astype(np.float64), second.astype(np.float64)
    if metric == "euclidean":
        return float(np.linalg.norm(a - b))
    lengths = math.sqrt(a.dot(a)) * math.sqrt(b.dot(b))
    return max(-1.0, min(1.0, float(a.dot(b)) / lengths)) if lengths else 0.0


def _raw_vector(numbers: Any, dim: int, param: str) -> Floats:
    vector = np.asarray(numbers, np.float64)
    if vector.shape != (dim,):
        raise InvalidInput(
            f"A vector has {vector.size} numbers, but this model's have {dim}. Send a flat list "
            f"of {dim}.",
            param=param,
        )
    if not (np.abs(vector) <= _LARGEST).all():
        raise InvalidInput("A vector's numbers must be finite as float32.", param=param)
    return vector.astype(np.float32)
