"""Naive Bayes weights, a fraction of which is added to a classifier's support vector machines.

An SVM depends only on the rows near a boundary, and these counts use all rows alike. Together they
were about half a point more accurate than the SVMs alone, on five single-label sets with no rare
label. With several labels a text, or rare labels, they were worse.
"""

import numpy as np

from wordkiln.classify.train.kernels.label_counts import add_log_counts
from wordkiln.classify.train.svm import Machines
from wordkiln.jit.arrays import Floats
from wordkiln.training.kernels.widths import LINE

FEWEST_ROWS = 20
"""Naive Bayes is used only if every label has this many rows; fewer do more harm than good."""

_SHARE = 0.1
# What is added to each count of a label with an average amount of text.
_SMOOTHING = 0.15


class NaiveBayes:
    """A term's weight for a label is the log of its smoothed count, less the mean of those logs."""

    def __init__(self, machines: Machines, terms: int) -> None:
        """Only the first `terms` terms get weights."""
        self._inputs, self._bounds = machines.inputs, machines.label_bounds
        self._members = machines.members
        entries = np.append(0, np.cumsum(np.diff(self._inputs.bounds)[self._members]))
        sizes = np.diff(entries[self._bounds]) + 1
        self._priors = (_SMOOTHING * sizes / sizes.mean()).astype(np.float32)
        self._means = np.zeros((terms, 1), np.float32)
        self._add(slice(0, len(sizes)), _SHARE / len(sizes), self._means)

    def add_to(self, weights: Floats, block: int) -> None:
        labels = slice(block * LINE, min((block + 1) * LINE, len(self._priors)))
        of_terms = weights[: len(self._means)]
        self._add(labels, _SHARE, of_terms)
        of_terms[:, : labels.stop - labels.start] -= self._means

    def _add(self, labels: slice, factor: float, out: Floats) -> None:
        bounds, priors = self._bounds[labels.start : labels.stop + 1], self._priors[labels]
        add_log_counts(self._inputs, bounds, self._members, priors, factor, out)
