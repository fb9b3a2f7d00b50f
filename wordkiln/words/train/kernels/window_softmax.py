"""Skip-gram and CBOW under the full softmax, a mini-batch of positions at a time.

Skip-gram predicts all of a centre's context from the centre, so they share one softmax. CBOW
predicts the centre from h, the context's mean or sum, which then moves by one gradient step.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.training.kernels.products import multiply
from wordkiln.training.kernels.rows import add_row, new_rows
from wordkiln.training.kernels.softmax import Softmax, new_softmax, softmax_errors
from wordkiln.words.train.kernels.bags import Inputs, spread
from wordkiln.words.train.kernels.sampling import (
    Kept,
    Sampling,
    choose_contexts,
    new_kept,
    subsample,
)
from wordkiln.words.train.kernels.window import CBOW_MEAN, SKIPGRAM


class Workspace(NamedTuple):
    """One thread's working space."""

    hs: Floats
    neg_grads: Floats
    sources: Ids
    source_counts: Counts
    """Row e of `hs` is made of the first `source_counts[e]` words in row e of `sources`."""
    softmax: Softmax
    masks: Counts
    kept: Kept


def new_space(batch: int, window: int, dim: int, words: int, max_ids: int) -> Workspace:
    return Workspace(
        hs=new_rows(batch, dim),
        neg_grads=new_rows(batch, dim),
        sources=np.zeros((batch, 2 * window), np.int32),
        source_counts=np.zeros(batch, np.int64),
        softmax=new_softmax(batch, dim, words, batch * 2 * window),
        masks=np.zeros(2 * window + 2, np.int64),
        kept=new_kept(max_ids),
    )


@inline
def _add_example(
    space: Workspace, e: int, n: int, centre: int, context: tuple[int, int], skipgram: bool
) -> int:
    """Make example e of a centre and its context, and return the batch's new number of targets."""
    first, count = context
    sources = 0
    for at in range(first, first + count):
        if at == centre or space.masks[at - first] & 1:
            if (at == centre) == skipgram:
                space.sources[e, sources] = space.kept.words[at]
                sources += 1
            else:
                space.softmax.examples[n], space.softmax.targets[n] = e, space.kept.words[at]
                n += 1
    space.source_counts[e] = sources
    return n


@kernel
def _step(
    space: Workspace, m: int, n: int, mean: bool, inputs: Inputs, outputs: Floats, rate: float
) -> float:
    """Train on a batch of m examples with n targets, and return the loss. A word is one row."""
    hs, neg_grads, width = space.hs[:m], space.neg_grads[:m], outputs.shape[1]
    hs[:] = 0
    for e in range(m):
        count = space.source_counts[e]
        for word in space.sources[e, :count]:
            add_row(hs, e * width, 1 / count if mean else 1.0, inputs.rows, word * width)
    loss = softmax_errors(space.softmax, n, hs, outputs, rate)
    multiply(neg_grads, space.softmax.errors.T, outputs, False)
    multiply(outputs, space.softmax.errors, hs, True)
    for e in range(m):
        count = space.source_counts[e]
        for word in space.sources[e, :count]:
            spread(inputs, word, 1.0 if mean else 1 / count, neg_grads, e * width)
    return loss


@kernel
def train_chunk(
    ids: Ids,
    margins: tuple[int, int],
    architecture: int,
    sampling: Sampling,
    inputs: Inputs,
    outputs: Floats,
    space: Workspace,
    rate: float,
    state: Array,
) -> tuple[float, int]:
    """Train on the centres within `margins`; return the summed loss and the predictions."""
    kept, mean = space.kept, architecture == CBOW_MEAN
    low, high, _ = subsample(ids, margins, sampling.keep, state, kept)
    loss, predictions, m, n = 0.0, 0, 0, 0
    for centre in range(low, high):
        if kept.ends[centre] - kept.starts[centre] > 1:
            context = choose_contexts(sampling, kept, centre, 1, state, space.masks)
            n = _add_example(space, m, n, centre, context, architecture == SKIPGRAM)
            m += 1
        if m == len(space.hs) or (m and centre == high - 1):
            loss += _step(space, m, n, mean, inputs, outputs, rate)
            predictions += n
            m = n = 0
    return loss, predictions
