"""The settings that follow the size of the corpus.

A small corpus has too few passages to teach a table much, so its topics count for most, and
training is gentle. A large one has far more topics than a vector has axes, so its words need
directions of their own, and it has the examples to tell close texts apart.
"""

import math
from typing import NamedTuple, Self

_SMALL_WORDS, _LARGE_WORDS = 200_000, 20_000_000


class Tuning(NamedTuple):
    axis_power: float
    """Each axis of the decomposition is weighted by this power of its singular value."""
    length_power: float
    """A word's length is raised to this power."""
    noise: float
    """The length of the random vector that is added to each word's, relative to the table."""
    temperature: float

    @classmethod
    def for_corpus(cls, words: int) -> Self:
        """Return the settings for a corpus, interpolated linearly in the logarithm of its size."""
        size = math.log(words / _SMALL_WORDS) / math.log(_LARGE_WORDS / _SMALL_WORDS)
        size = min(max(size, 0), 1)
        return cls(*(a + size * (b - a) for a, b in zip(_SMALL, _LARGE, strict=True)))


_SMALL = Tuning(axis_power=0.5, length_power=0.4, noise=0.0, temperature=0.2)
_LARGE = Tuning(axis_power=0.0, length_power=0.1, noise=0.6, temperature=0.07)
