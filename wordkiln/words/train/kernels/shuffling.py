"""Putting the words of each document in a random order."""

from wordkiln.jit.arrays import Array, Ids
from wordkiln.jit.decorators import kernel
from wordkiln.training.kernels.rng import draw_below


@kernel
def shuffle_documents(ids: Ids, state: Array) -> None:
    """Fisher and Yates's shuffle, in place, of each run between the negative ids."""
    first = 0
    for at in range(len(ids)):
        if ids[at] < 0:
            first = at + 1
        else:
            other = first + draw_below(state, at - first + 1)
            ids[at], ids[other] = ids[other], ids[at]
