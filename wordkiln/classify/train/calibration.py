"""Calibrating a support vector machine's scores into probabilities, on held-out rows.

A label's log-odds are `slope * bend(score) + prior_weight * its prior log-odds + shift`. These
three parameters are shared by all labels, since most labels have too few held-out rows for their
own. They maximise the likelihood under a Gaussian prior, which keeps a small or an easy set from
making the model certain. The curvature of `bend` is the likeliest of a few.
"""

import numpy as np

from wordkiln.classify.scorer import Calibration, bend
from wordkiln.jit.arrays import Array, Floats

MOST_SCORES = 1 << 22
"""More scores than this would barely change the three parameters."""

_PRIOR_MEANS = np.array([3.5, 0.0, 0.0])
_PRECISIONS = np.array([0.15, 4.0, 0.5])
_CURVATURES = (0.7, 0.45, 0.25, 0.0)
_STEPS, _TOLERANCE = 30, 0.02


def calibrate(scores: Floats, truth: Array, shares: Array, multi_label: bool) -> Calibration:
    """Fit the calibration. `shares` has each label's share of the rows."""
    priors = np.log(shares / (1 - shares)) if multi_label else np.log(shares)
    priors = (priors - priors.mean()).astype(np.float32)
    theta, least, best = _PRIOR_MEANS, np.inf, (_PRIOR_MEANS, 0.0)
    for curvature in _CURVATURES:
        loss, theta = _fit(bend(scores, curvature), priors, truth, multi_label, theta)
        if loss >= least:
            break
        least, best = loss, (theta, curvature)
    return _calibration(*best, priors, multi_label)


def _calibration(theta: Array, curvature: float, priors: Floats, multi_label: bool) -> Calibration:
    slope, prior_weight, shift = theta.tolist()
    return Calibration(slope, curvature, prior_weight * priors + shift, multi_label)


def _fit(
    bent: Floats, priors: Floats, truth: Array, multi_label: bool, theta: Array
) -> tuple[float, Array]:
    """Return the least loss and its parameters, by Newton's method with step halving."""

    def evaluate(theta: Array) -> tuple[float, Floats]:
        probs = _calibration(theta, 0, priors, multi_label).probabilities(bent)
        right = np.where(truth, probs, 1 - probs) if multi_label else probs[truth]
        loss = -np.log(right + 1e-30).sum(dtype=np.float64)
        return float(loss + _PRECISIONS @ (theta - _PRIOR_MEANS) ** 2 / 2), probs

    loss, probs = evaluate(theta)
    for _ in range(_STEPS):
        gradient, hessian = _derivatives(bent, priors, probs, truth, multi_label)
        gradient += _PRECISIONS * (theta - _PRIOR_MEANS)
        step = np.linalg.solve(hessian + np.diag(_PRECISIONS), gradient)
        step /= max(1, 2 * step[0] / theta[0])  # The slope stays above 0.
        while np.abs(step).max() > _TOLERANCE and (tried := evaluate(theta - step))[0] > loss:
            step /= 2
        if np.abs(step).max() <= _TOLERANCE:
            break
        theta, (loss, probs) = theta - step, tried
    return loss, theta


def _derivatives(
    scores: Floats, priors: Floats, probs: Floats, truth: Array, multi_label: bool
) -> tuple[Array, Array]:
    """The gradient and the Hessian of the negative log-likelihood."""
    inputs = [scores, np.broadcast_to(priors, scores.shape)]
    if multi_label:
        inputs.append(np.ones_like(scores))
        variances = probs * (1 - probs)
    else:  # A softmax depends only on how an input differs from its mean, so it has no shift.
        inputs = [each - np.einsum("ij,ij->i", probs, each)[:, None] for each in inputs]
        variances = probs
    gradient, hessian, errors = np.zeros(3), np.zeros((3, 3)), probs - truth
    for row, each in enumerate(inputs):
        gradient[row] = (errors * each).sum()
        weighted = variances * each
        for column in range(row + 1):
            hessian[row, column] = hessian[column, row] = (weighted * inputs[column]).sum()
    return gradient, hessian
