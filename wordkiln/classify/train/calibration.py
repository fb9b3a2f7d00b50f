"""From a support vector machine's scores to probabilities, by the rows that it never saw.

A label's log-odds are `slope * bent score + lean * its prior log-odds + shift`. These three
numbers are shared by all labels, since most have too few held-out rows for their own. They
maximise the likelihood under a Gaussian prior, which keeps a small or an easy set from making the
model certain. The bend is the likeliest of a few.
"""

import numpy as np

from wordkiln.classify.scorer import Calibration, bend
from wordkiln.jit.arrays import Array, Floats

MOST_SCORES = 1 << 22
"""More scores than this would barely move the three numbers."""

_TYPICAL = np.array([3.5, 0.0, 0.0])
_PRECISIONS = np.array([0.15, 4.0, 0.5])
_CURVATURES = (0.7, 0.45, 0.25, 0.0)
_STEPS, _SETTLED = 30, 0.02


def calibrate(scores: Floats, truth: Array, shares: Array, multi_label: bool) -> Calibration:
    """`shares` has each label's share of the rows."""
    priors = np.log(shares / (1 - shares)) if multi_label else np.log(shares)
    priors = (priors - priors.mean()).astype(np.float32)
    numbers, least, best = _TYPICAL, np.inf, (_TYPICAL, 0.0)
    for curvature in _CURVATURES:
        loss, numbers = _fit(bend(scores, curvature), priors, truth, multi_label, numbers)
        if loss >= least:
            break
        least, best = loss, (numbers, curvature)
    return _with(*best, priors, multi_label)


def _with(numbers: Array, curvature: float, priors: Floats, multi_label: bool) -> Calibration:
    slope, lean, shift = numbers.tolist()
    return Calibration(slope, curvature, lean * priors + shift, multi_label)


def _fit(
    bent: Floats, priors: Floats, truth: Array, multi_label: bool, numbers: Array
) -> tuple[float, Array]:
    """The least loss and its three numbers, by Newton steps that are halved until they do good."""

    def judge(numbers: Array) -> tuple[float, Floats]:
        chances = _with(numbers, 0, priors, multi_label).probabilities(bent)
        right = np.where(truth, chances, 1 - chances) if multi_label else chances[truth]
        loss = -np.log(right + 1e-30).sum(dtype=np.float64)
        return float(loss + _PRECISIONS @ (numbers - _TYPICAL) ** 2 / 2), chances

    loss, chances = judge(numbers)
    for _ in range(_STEPS):
        gradient, hessian = _derivatives(bent, priors, chances, truth, multi_label)
        gradient += _PRECISIONS * (numbers - _TYPICAL)
        step = np.linalg.solve(hessian + np.diag(_PRECISIONS), gradient)
        step /= max(1, 2 * step[0] / numbers[0])  # The slope stays above 0.
        while np.abs(step).max() > _SETTLED and (tried := judge(numbers - step))[0] > loss:
            step /= 2
        if np.abs(step).max() <= _SETTLED:
            break
        numbers, (loss, chances) = numbers - step, tried
    return loss, numbers


def _derivatives(
    scores: Floats, priors: Floats, chances: Floats, truth: Array, multi_label: bool
) -> tuple[Array, Array]:
    """The gradient and the Hessian of the negative log-likelihood."""
    inputs = [scores, np.broadcast_to(priors, scores.shape)]
    if multi_label:
        inputs.append(np.ones_like(scores))
        spreads = chances * (1 - chances)
    else:  # A softmax sees only how an input differs from its mean, and so has no shift.
        inputs = [each - np.einsum("ij,ij->i", chances, each)[:, None] for each in inputs]
        spreads = chances
    gradient, hessian, errors = np.zeros(3), np.zeros((3, 3)), chances - truth
    for row, each in enumerate(inputs):
        gradient[row] = (errors * each).sum()
        weighted = spreads * each
        for column in range(row + 1):
            hessian[row, column] = hessian[column, row] = (weighted * inputs[column]).sum()
    return gradient, hessian
