"""Choosing the rows that are held out."""

import numpy as np

from wordkiln.classify.spec import ClassifierParams
from wordkiln.classify.train.examples import Targets
from wordkiln.jit.arrays import Array, Counts

FOLDS = 5
SMALL_SET = 2500
"""With fewer rows than this, one fold is too small to judge by, so all folds are used."""
_MAX_ROWS = 20_000
_MAX_SCORES = 1 << 25


def held_out(fingerprints: Array, targets: Targets, params: ClassifierParams) -> list[Counts]:
    """The rows of each fold. Rows with one fingerprint stay together.

    The folds are stratified by label, and a label's only text is never held out.
    """
    _, firsts, groups = np.unique(fingerprints, return_index=True, return_inverse=True)
    # Labels are numbered from the commonest, so this is each text's rarest. 0 stands for none.
    rarest = np.zeros(len(fingerprints), np.int32)
    np.maximum.at(rarest, targets.rows, targets.ids + 1)
    labels = rarest[firsts]
    order = np.random.default_rng(params.seed).permutation(np.argsort(firsts))
    order = order[np.bincount(labels)[labels[order]] > 1]
    order = order[np.argsort(labels[order], kind="stable")]
    folds, places = np.full(len(firsts), -1), np.arange(len(order))
    if params.validation is None and len(fingerprints) < SMALL_SET:
        folds[order] = places % FOLDS
    else:
        most = min(_MAX_ROWS, _MAX_SCORES // len(targets.names)) / len(fingerprints)
        share = min(1 / FOLDS, most) if params.validation is None else params.validation
        folds[order[np.floor((places + 1) * share) > np.floor(places * share)]] = 0
    of_rows = folds[groups]
    return [np.flatnonzero(of_rows == fold) for fold in range(of_rows.max() + 1)]
