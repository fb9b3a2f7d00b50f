"""Calibrating a support vector machine's scores into probabilities, on held-out rows.

A label's log-odds are `slope * bend(score) + prior_weight * its prior log-odds + shift`. These
three parameters are shared by all labels, since most labels have too few held-out rows for their
own. They maximise the likelihood under a Gaussian prior, which keeps a small or an easy set from
making the model certain. The curvature of `bend` is the likeliest of a few.
"""

from collections.abc import Sequence

import numpy as np

from wordkiln.classify.scorer import Calibration, bend, to_probabilities
from wordkiln.jit.arrays import Array, Floats

MOST_SCORES = 1 << 22
"""More scores than this would barely change the three parameters."""

# The prior means and precisions of the slope, and of the prior weight and the shift.
_SLOPE, _SLOPE_PRECISION = 3.5, 0.15
_SHIFTS, _SHIFT_PRECISIONS = (0.0, 0.0), (4.0, 0.5)
_CURVATURES = (0.7, 0.45, 0.25, 0.0)
_STEPS, _TOLERANCE = 30, 0.02

_Prior = tuple[Array, Array]


def calibrate(scores: Floats, truth: Array, shares: Array, multi_label: bool) -> Calibration:
    """Fit the calibration. `shares` has each label's share of the rows."""
    priors, prior = _log_odds(shares, multi_label), _prior([_SLOPE], [_SLOPE_PRECISION])
    theta, least, best = prior[0], np.inf, (prior[0], 0.0)
    for curvature in _CURVATURES:
        loss, theta = _fit([bend(scores, curvature)], priors, truth, multi_label, prior, theta)
        if loss >= least:
            break
        least, best = loss, (theta, curvature)
    [slope], shifts = _unpack(best[0], priors)
    return Calibration(slope, best[1], shifts, multi_label)


def blend(
    scores: list[Floats],
    truth: Array,
    shares: Array,
    multi_label: bool,
    means: Sequence[float],
    precisions: Sequence[float],
) -> tuple[list[float], Floats]:
    """Return a slope for each of several scores, and the shifts, which together give log-odds.

    `means` and `precisions` are the Gaussian prior of the slopes.
    """
    priors, prior = _log_odds(shares, multi_label), _prior(means, precisions)
    return _unpack(_fit(scores, priors, truth, multi_label, prior, prior[0])[1], priors)


def _log_odds(shares: Array, multi_label: bool) -> Floats:
    priors = np.log(shares / (1 - shares)) if multi_label else np.log(shares)
    centered: Floats = (priors - priors.mean()).astype(np.float32)
    return centered


def _prior(means: Sequence[float], precisions: Sequence[float]) -> _Prior:
    return np.array([*means, *_SHIFTS]), np.array([*precisions, *_SHIFT_PRECISIONS])


def _unpack(theta: Array, priors: Floats) -> tuple[list[float], Floats]:
    """Return the slopes, and each label's shift."""
    *slopes, prior_weight, shift = theta.tolist()
    return slopes, prior_weight * priors + shift


def _fit(
    scores: list[Floats],
    priors: Floats,
    truth: Array,
    multi_label: bool,
    prior: _Prior,
    theta: Array,
) -> tuple[float, Array]:
    """Return the least loss and its parameters, by Newton's method with step halving."""
    means, precisions = prior

    def evaluate(theta: Array) -> tuple[float, Floats]:
        slopes, shifts = _unpack(theta, priors)
        odds = slopes[0] * scores[0]
        for slope, each in zip(slopes[1:], scores[1:], strict=True):
            odds += slope * each
        odds += shifts
        probs = to_probabilities(odds, multi_label)
        right = np.where(truth, probs, 1 - probs) if multi_label else probs[truth]
        loss = -np.log(right + 1e-30).sum(dtype=np.float64)
        return float(loss + precisions @ (theta - means) ** 2 / 2), probs

    loss, probs = evaluate(theta)
    for _ in range(_STEPS):
        gradient, hessian = _derivatives(scores, priors, probs, truth, multi_label)
        gradient += precisions * (theta - means)
        step = np.linalg.solve(hessian + np.diag(precisions), gradient)
        if len(scores) == 1:  # A lone slope stays above 0.
            step /= max(1, 2 * step[0] / theta[0])
        while np.abs(step).max() > _TOLERANCE and (tried := evaluate(theta - step))[0] > loss:
            step /= 2
        if np.abs(step).max() <= _TOLERANCE:
            break
        theta, (loss, probs) = theta - step, tried
    return loss, theta


def _derivatives(
    scores: list[Floats], priors: Floats, probs: Floats, truth: Array, multi_label: bool
) -> tuple[Array, Array]:
    """Return the gradient and the Hessian of the negative log-likelihood."""
    inputs, size = [*scores, np.broadcast_to(priors, probs.shape)], len(scores) + 2
    if multi_label:
        inputs.append(np.ones_like(probs))
        variances = probs * (1 - probs)
    else:  # A softmax depends only on how an input differs from its mean, so it has no shift.
        inputs = [each - np.einsum("ij,ij->i", probs, each)[:, None] for each in inputs]
        variances = probs
    gradient, hessian, errors = np.zeros(size), np.zeros((size, size)), probs - truth
    for row, each in enumerate(inputs):
        gradient[row] = (errors * each).sum()
        weighted = variances * each
        for column in range(row + 1):
            hessian[row, column] = hessian[column, row] = (weighted * inputs[column]).sum()
    return gradient, hessian
