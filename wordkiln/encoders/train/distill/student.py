"""The student's table of word vectors: its initialisation, and the order of the fitting stages."""

from collections.abc import Callable, Sequence

import numpy as np

from wordkiln.core.context import Monitor, Progress
from wordkiln.encoders.spec.distill import DistillParams
from wordkiln.encoders.train.distill import fitting
from wordkiln.encoders.train.distill.fitting import Examples
from wordkiln.encoders.train.distill.least_squares import SparseMatrix
from wordkiln.encoders.train.distill.ngrams import choose_hasher, fit_ngrams, ngram_means
from wordkiln.encoders.train.distill.projection import lengths
from wordkiln.jit.arrays import Array, Floats
from wordkiln.training.kernels.rows import new_rows
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.subwords import Subwords


class Student:
    """The table that is being fitted to the texts whose tokens are `tokens`.

    Tokens that are not among `words` get the table's last rows, which hold the vectors that queries
    will compose for them from n-grams.
    """

    def __init__(
        self, words: list[str], tokens: Sequence[list[str]], params: DistillParams
    ) -> None:
        places = {word: row for row, word in enumerate(words)}
        columns = [places.setdefault(word, len(places)) for text in tokens for word in text]
        rows = np.repeat(np.arange(len(tokens)), [*map(len, tokens)])
        shape = len(tokens), len(places)
        self.bags = SparseMatrix.of(rows, np.array(columns, int), np.ones(len(rows)), shape)
        self.evidence = np.zeros(len(words), np.float32)
        """For each word, the weight of all the texts that it has been fitted to."""
        self.subwords: Subwords | None = None
        self._params = params
        self._words, self._unknown = words, [*places][len(words) :]
        self._table = new_rows(len(places), params.dim)
        self._known = self._table[: len(words)]
        self._frozen = 0

    @property
    def vectors(self) -> Floats:
        return self._known[:, : self._params.dim]

    def start_from_teacher(self, directions: Floats, features: Array, examples: Examples) -> None:
        """Initialise the rows. `features` predict each word's log weight; the first is a guess."""
        self._known[...] = directions * np.exp(features[:, :1] / 2)
        fitting.fit_lengths(self._table, features, examples)
        fitting.fit_map(self._table, examples)

    def start_from_base(self, base: Embeddings, evidence: Array, new_directions: Floats) -> None:
        """Initialise from a base. A new word is rare, so it gets the base's median length."""
        old = len(base.vocabulary)
        self.vectors[:old], self.evidence[:old] = base.vectors, evidence
        self._known[old:] = new_directions * np.median(lengths(base.vectors))
        if self._params.freeze:
            self._frozen, self.subwords = old, base.subwords

    def fit(self, examples: Examples, held_out: int, monitor: Monitor) -> float | None:
        """Take a step without the first `held_out` examples, and then a step with all.

        Return the held-out examples' mean cosine with the teacher between the two steps.
        """

        def stage(number: int, loss: float | None = None) -> Callable[[float], None]:
            return lambda done: monitor.report(Progress("fitting", (number + done) / 3, loss=loss))

        start, steps = self._table.copy(), -(-self._params.epochs // 2)
        # A base's rows are penalised for moving by the weight of the texts that they were fitted
        # to.
        penalties = np.full(len(start), np.inf, np.float32)
        movable = slice(self._frozen, len(self._words))
        penalties[movable] = fitting.PENALTY + self.evidence[movable]

        def fit_rows(texts: Examples, number: int) -> Floats:
            on_step = stage(number, 1 - examples.cosine(self._table))
            return fitting.fit_rows(self._table, start, penalties, texts, steps, on_step)

        fit_rows(examples.after(held_out), 0)
        self._compose_unknown_words(stage(1))
        score = examples.take(np.arange(held_out)).cosine(self._table) if held_out else None
        self.evidence[movable] += fit_rows(examples, 2)[movable]
        stage(2, 1 - examples.cosine(self._table))(1)
        return score

    def _compose_unknown_words(self, on_step: Callable[[float], None]) -> None:
        dim = self._params.dim
        if self._params.ngrams and not self._frozen:
            hasher, most = choose_hasher(self._words), self._params.ngrams
            buckets, rows = fit_ngrams(self._words, self._known, hasher, most, on_step)
            self.subwords = Subwords(hasher, buckets, rows[:, :dim], self.vectors[:0])
        if self.subwords:
            rows = new_rows(len(self.subwords.bucket_ids), dim)
            rows[:, :dim] = self.subwords.bucket_rows
            means = ngram_means(self._unknown, self.subwords.hasher, self.subwords.bucket_ids)
            self._table[len(self._words) :] = means @ rows
