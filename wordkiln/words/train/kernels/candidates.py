"""The candidates of one mini-batch's sampled softmax: its own targets, and some noise words.

If word w is a candidate with probability c_w, then P(w is the target | the candidates) is
proportional to P(w) / c_w. So a softmax over the candidates' scores less ln c_w trains the full
softmax.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Floats, Ids
from wordkiln.jit.decorators import inline
from wordkiln.words.train.kernels.noise import alias_table, draw_noise, noise_shares

_NOISE_EXPONENT = 0.5


class Proposal(NamedTuple):
    negative: int
    """Noise words for each batch, or 0 to make every word a candidate."""
    noise_table: Array
    log_chances: Floats


class Candidates(NamedTuple):
    """One thread's working space."""

    words: Counts
    places: Ids
    """Each word's index in `words`, valid only if `words` agrees, so nothing needs clearing."""
    noise: Counts


def new_proposal(counts: Counts, batch: int, negative: int) -> Proposal:
    # Words that the text lacks are drawn too, or nothing would hold their scores down.
    noise = noise_shares(counts + 1, _NOISE_EXPONENT)
    missed = (1 - counts / counts.sum()) ** (batch - 1) * (1 - noise) ** negative
    log_chances = np.log1p(-missed) if negative else np.zeros(len(counts))
    return Proposal(negative, alias_table(noise), log_chances.astype(np.float32))


def new_candidates(size: int, batch: int, negative: int) -> Candidates:
    most = min(size, batch + negative) if negative else size
    return Candidates(
        np.arange(most), np.arange(size, dtype=np.int32), np.zeros(negative, np.int64)
    )


@inline
def _include(candidates: Candidates, count: int, words: Array) -> int:
    for word in words:
        place = candidates.places[word]
        if place >= count or candidates.words[place] != word:
            candidates.words[count], candidates.places[word] = word, count
            count += 1
    return count


@inline
def choose_candidates(
    proposal: Proposal, targets: Ids, state: Array, candidates: Candidates
) -> int:
    """Put a batch's distinct candidates at the start of `candidates.words`, and count them."""
    if not proposal.negative:
        return len(candidates.words)
    draw_noise(proposal.noise_table, state, candidates.noise)
    return _include(candidates, _include(candidates, 0, targets), candidates.noise)
