"""Predicting what joins a basket or follows a history, from word2vec's two layers.

With h the mean of the items' vectors, negative sampling makes `output_weights[w] @ h` estimate
ln(P(w | items) / noise(w)). Adding ln noise(w) therefore brings back the popularity that a cosine
leaves out. The full softmax has no noise to undo.
"""

from collections.abc import Sequence
from typing import Self, TypeVar

import numpy as np

from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Counts, Floats
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest
from wordkiln.text.numerals import other_spelling
from wordkiln.text.streams import Text
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.matrices import has_matrix, open_matrix
from wordkiln.words.results import NextWord
from wordkiln.words.spec.word2vec import Word2VecParams

RECENT_ITEMS = 5

Item = TypeVar("Item")


def predicts_items(manifest: Manifest) -> bool:
    """Return whether word2vec made the version from baskets or histories, with a row for each
    output."""
    spec = manifest.spec
    if manifest.algorithm != "word2vec" or spec["params"].get("loss") == "hierarchical":
        return False
    return (
        bool(spec.get("read", {}).get("group_by"))
        or spec["params"].get("window") == "document"
        or spec["text"].get("tokenizer") == "tokens"
    )


def recent(items: Sequence[Item], params: Word2VecParams) -> Sequence[Item]:
    """Return the items to predict from: a whole basket, or the end of an ordered history."""
    return items if params.window == "document" else items[-RECENT_ITEMS:]


class ItemPredictor:
    """Predicts the items that join a basket. `counts` are those of the noise distribution."""

    def __init__(self, embeddings: Embeddings, params: Word2VecParams, counts: Counts) -> None:
        self._embeddings, self._params = embeddings, params
        self._outputs: Floats = np.asarray(open_matrix("output_weights", embeddings.arrays))
        exponent = params.noise_exponent if params.loss == "negative" else 0
        self._log_counts = np.log(np.maximum(counts, 1), dtype=np.float32)
        self._log_noise = np.float32(exponent) * self._log_counts

    @classmethod
    def from_version(cls, version: StoredVersion, embeddings: Embeddings) -> Self:
        counts = embeddings.vocabulary.counts
        if counts is None or not has_matrix("output_weights", version.arrays):
            raise InvalidInput(
                f"{version.name} has no output layer to predict with. Train it anew."
            )
        return cls(embeddings, Word2VecParams(**version.manifest.spec["params"]), counts)

    def scores(self, baskets: Sequence[Sequence[int]]) -> Floats:
        """Return each item's log-odds for each basket of rows, with -inf for the basket's own."""
        params, table = self._params, self._embeddings.table
        pool = np.sum if (params.architecture, params.context) == ("cbow", "sum") else np.mean
        hidden = [pool(table[np.array(recent(rows, params))], axis=0) for rows in baskets]
        scores: Floats = np.array(hidden, np.float32) @ self._outputs.T
        scores += self._log_noise
        for row, own in zip(scores, baskets, strict=True):
            row[list(own)] = -np.inf
        return scores

    def next_items(self, text: Text, k: int) -> list[NextWord]:
        """Return the k likeliest other items.

        With no known item to go by, they are the most common.
        """
        embeddings = self._embeddings
        index, tokens = embeddings.vocabulary.index, embeddings.tokenize(text)
        found = (
            index(other_spelling(token)) if (row := index(token)) is None else row
            for token in tokens
        )
        rows = [row for row in found if row is not None]
        k = min(k, len(self._outputs) - len(set(rows)))
        if not k:
            return []
        scores = self.scores([rows])[0] if rows else self._log_counts
        shares = np.exp(scores - scores.max(), dtype=np.float64)
        likely = np.flatnonzero(scores >= np.partition(scores, -k)[-k])
        best = likely[np.argsort(-scores[likely], kind="stable")[:k]]
        words = map(embeddings.vocabulary.word, best.tolist())
        return list(map(NextWord, words, (shares[best] / shares.sum()).tolist()))
