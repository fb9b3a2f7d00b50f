"""How much a text is like the training rows, which its probabilities are then discounted by.

A softmax says only which label fits best, however badly all of them fit. So a text's probabilities
are mixed with equal ones, by a logistic function of some measures of the text.
"""

import numpy as np

from wordkiln.classify.scorer import sigmoid
from wordkiln.jit.arrays import Array, Floats

FAMILIARITY = "familiarity"
"""The array of the measures' weights, and then the intercept. Release 0.2.0 stored none."""
MOST_COMPARED = 16_384
"""The most training rows whose vectors a text's is compared with."""


def discount(probabilities: Floats, measures: list[Array], weights: Floats | None) -> Floats:
    """Return the probabilities, which are changed in place. The labels' order stays."""
    if weights is not None:
        share = sigmoid(np.column_stack(measures) @ weights[:-1] + weights[-1])[:, None]
        share = np.maximum(share, 1e-3, dtype=np.float32)
        probabilities *= share
        probabilities += (1 - share) / probabilities.shape[1]
    return probabilities


def compared_rows(count: int) -> slice:
    return slice(None, None, -(-count // MOST_COMPARED))
