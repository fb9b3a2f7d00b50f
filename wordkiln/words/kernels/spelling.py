"""Finding close spellings quickly, by the byte pairs that they share."""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Floats
from wordkiln.jit.decorators import kernel


@kernel
def shared_pairs(text: Bytes, bounds: Counts, word: Bytes) -> tuple[Counts, Floats]:
    """Return the words that could be misspellings of `word`, and their byte-pair overlap with it.

    Word i is `text[bounds[i]:bounds[i + 1]]`. A typo seldom changes both ends of a word, or its
    length by much, and those two tests skip nearly all of the work.
    """
    pairs = np.zeros((256, 256), np.bool_)
    for at in range(len(word) - 1):
        pairs[word[at], word[at + 1]] = True
    rows = np.empty(len(bounds), np.int64)
    shares = np.empty(len(bounds), np.float32)
    found = 0
    for row in range(len(bounds) - 1):
        start, end = bounds[row], bounds[row + 1]
        if start == end:
            continue
        shared = int(text[start] == word[0]) + int(text[end - 1] == word[-1])
        if shared and abs(end - start - len(word)) <= 3:
            for at in range(start, end - 1):
                # A swapped pair counts for half: "teh" is close to "the".
                shared += max(2 * pairs[text[at], text[at + 1]], pairs[text[at + 1], text[at]])
            rows[found] = row
            shares[found] = min(shared, 2 * len(word)) / (end - start + len(word))
            found += 1
    return rows[:found], shares[:found]
