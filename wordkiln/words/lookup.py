"""Finding the vector of a word, a text or a raw vector, and comparing such vectors."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wordkiln.core.queries.fields import Missing
from wordkiln.errors import UnknownWord
from wordkiln.jit.arrays import Array, Floats
from wordkiln.runtime.pacing import pause
from wordkiln.text.streams import Text
from wordkiln.vectors.embeddings import Embeddings, Entry
from wordkiln.vectors.geometry import checked_vector, pair_score
from wordkiln.vectors.queries.fields import Query
from wordkiln.vectors.results import Metric, Pooling
from wordkiln.words.queries.vectors import MissingVector
from wordkiln.words.results import WordVector
from wordkiln.words.spelling import shorten, unknown_word


class Target(NamedTuple):
    """A query's vector, and the keys and rows of its own words, which are not its neighbours."""

    vector: Floats
    keys: Sequence[str] = ()
    rows: Sequence[int] = ()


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
            if entry is None:
                return None
            return Target(entry.vector, (entry.key,), () if entry.row is None else (entry.row,))
        case {"text": str() | list() as text}:
            return _text(embeddings, text) or _unknown(text, missing, param)
        case {"vector": numbers}:
            return Target(checked_vector(numbers, embeddings.dim, param))
        case [*items] if _is_basket(embeddings, items):
            words = list(map(str, items))
            return _basket(embeddings, words) or _unknown(words, missing, param)
    return Target(checked_vector(query, embeddings.dim, param))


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


def word_matrix(
    embeddings: Embeddings, words: Sequence[str], normalize: bool, missing: MissingVector
) -> Floats:
    """Return the vectors of `word_vectors`, with zeros for those that are missing."""
    matrix = np.zeros((len(words), embeddings.dim), np.float32)
    for place, word in enumerate(words):
        if entry := find_word(embeddings, word, missing, "words"):
            matrix[place] = unit(entry.vector) if normalize else entry.vector
    return matrix


def compare(
    embeddings: Embeddings,
    pair: Sequence[Query],
    metric: Metric,
    missing: Missing,
    params: tuple[str, str] = ("pairs", "pairs"),
) -> float | None:
    first = find_target(embeddings, pair[0], missing, params[0])
    second = find_target(embeddings, pair[1], missing, params[1])
    return pair_score(first.vector, second.vector, metric) if first and second else None


def match(
    embeddings: Embeddings, query: str, texts: Sequence[str], pooling: Pooling | None
) -> list[float]:
    """Return each text's cosine with the query, or 0. A query with no known word gets no scores."""
    units = embeddings.embed_batch([query, *texts], pooling, normalize=True).vectors
    if not units[0].any():
        return []
    # Not BLAS, whose rounding follows a row's place: equal texts must get equal scores.
    scores: list[float] = (
        np.einsum("ij,j->i", units[1:], units[0], dtype=float).clip(-1, 1).tolist()
    )
    return scores


def unit(vector: Array) -> Floats:
    """Return the vector at length 1, or zeros. It uses float64, as float32 squares can overflow."""
    wide = vector.astype(np.float64)
    wide /= math.sqrt(wide.dot(wide)) or 1
    return wide.astype(np.float32)


def _is_basket(embeddings: Embeddings, items: Sequence[Any]) -> bool:
    """Return whether a list is a basket. Whole numbers are a vector, unless the words are ids."""
    has_ids = embeddings.pipeline.spec.tokenizer == "tokens"
    return has_ids or any(isinstance(item, str) for item in items)


def _basket(embeddings: Embeddings, words: Sequence[str]) -> Target | None:
    entries = [entry for entry in map(embeddings.find, words) if entry]
    keys = [entry.key for entry in entries]
    rows = [entry.row for entry in entries if entry.row is not None]
    return Target(embeddings.pool_keys(keys), keys, rows) if entries else None


def _text(embeddings: Embeddings, text: Text) -> Target | None:
    pause()
    pooled = embeddings.embed(text)
    if not pooled.known:
        return None
    tokens = embeddings.tokenize(text)
    return Target(pooled.vector, tokens, embeddings.token_rows(tokens))


def _unknown(text: Text, missing: Missing, param: str) -> Target | None:
    if missing != "error":
        return None
    shown = shorten(text if isinstance(text, str) else " ".join(text))
    raise UnknownWord(
        f'The model knows no word of the text {shown}. In a batch, "missing": "null" passes over '
        "such texts.",
        param=param,
    )
