"""The neural language model as it is stored and served: from previous words to the next.

    h = tanh(hidden_biases + sum over j of hidden_weights[j] @ x_j)
    P(next word) = softmax(output_biases + output_weights @ h)

x_j is the vector of the j-th word of the window, or `boundary` before the start of the text.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wordkiln.jit.arrays import Array, Floats
from wordkiln.storage.folder import StoredVersion
from wordkiln.text.streams import Text
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.matrices import open_matrix

BOUNDARY = -1
"""In a window, a place that lies before the start of the text."""


class Network(NamedTuple):
    """The fields are named as a version's arrays are."""

    vectors: Floats
    boundary: Floats
    hidden_weights: Floats
    """A matrix of shape hidden x dim for each position of the window."""
    hidden_biases: Floats
    output_weights: Floats
    output_biases: Floats

    @classmethod
    def from_version(cls, version: StoredVersion) -> Self:
        return cls._make(np.asarray(open_matrix(name, version.arrays)) for name in cls._fields)

    @property
    def window(self) -> int:
        return len(self.hidden_weights)

    def log_probabilities(self, windows: Array) -> Floats:
        """Return ln P(next word) over the whole vocabulary, for each row of previous words."""
        xs = np.where((windows == BOUNDARY)[..., None], self.boundary, self.vectors[windows])
        sums = (self.hidden_weights @ xs.transpose(1, 2, 0)).sum(axis=0).T
        scores: Floats = np.tanh(sums + self.hidden_biases) @ self.output_weights.T
        scores += self.output_biases
        scores -= scores.max(axis=1, keepdims=True)
        scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
        return scores


@dataclass(frozen=True)
class LanguageModel:
    network: Network
    embeddings: Embeddings

    @classmethod
    def from_version(cls, version: StoredVersion, embeddings: Embeddings) -> Self:
        return cls(Network.from_version(version), embeddings)

    def next_words(self, text: Text, k: int) -> list[tuple[str, float]]:
        """Return the k likeliest words to follow a text, with their shares of the whole
        vocabulary."""
        logs = self.network.log_probabilities(np.array([self._window(text)]))[0]
        k = min(k, len(logs))
        likely = np.flatnonzero(logs >= np.partition(logs, -k)[-k])
        best = likely[np.argsort(-logs[likely], kind="stable")[:k]]
        words = map(self.embeddings.vocabulary.word, best.tolist())
        return list(zip(words, np.exp(logs[best], dtype=np.float64).tolist(), strict=True))

    def _window(self, text: Text) -> list[int]:
        """Return the last words of a text.

        Unknown ones are passed over, as they are in training.
        """
        rows = map(self.embeddings.row, reversed(self.embeddings.pipeline.tokenize(text)))
        known = (row for row in rows if row is not None)
        return [next(known, BOUNDARY) for _ in range(self.network.window)][::-1]
