"""Finding the documents that have some terms, and those that have them in a row."""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.search.kernels.matching import Words, prefetch_document
from wordkiln.search.kernels.postings import (
    COUNT_BITS,
    LARGE,
    RUN_LARGE,
    RUN_SMALL,
    RUN_WINDOW,
    RUNS,
    SMALL,
    WINDOW,
    Postings,
)
from wordkiln.search.kernels.tokens import word_at

_AHEAD = 8


@kernel
def raise_marks(postings: Postings, term: int, level: int, marks: Bytes) -> None:
    """Add 1 to the mark of each document that has the term, if that mark is `level`."""
    starts, runs, small, large = postings
    at_small, at_large = starts[term, SMALL], starts[term, LARGE]
    for run in range(starts[term, RUNS], starts[term + 1, RUNS]):
        first = np.int64(runs[run, RUN_WINDOW]) * WINDOW
        for at in range(at_small, at_small + runs[run, RUN_SMALL]):
            row = np.uint64(first + (small[np.uint64(at)] >> COUNT_BITS))
            marks[row] += marks[row] == level
        for at in range(at_large, at_large + runs[run, RUN_LARGE]):
            marks[first + large[at, 0]] += marks[first + large[at, 0]] == level
        at_small, at_large = at_small + runs[run, RUN_SMALL], at_large + runs[run, RUN_LARGE]


@kernel
def passages_with(words: Words, phrase: Ids, rows: Counts) -> Counts:
    """Return each document's first passage that has the terms in a row, or -1."""
    found = np.full(len(rows), -1)
    for at, row in enumerate(rows):
        prefetch_document(words, rows[min(at + _AHEAD, len(rows) - 1)])
        for passage in range(words[2][row], words[2][row + 1]):
            if _has_phrase(words, phrase, passage):
                found[at] = passage
                break
    return found


@inline
def _has_phrase(words: Words, phrase: Ids, passage: int) -> bool:
    tokens, bounds, _, word_terms = words[:4]
    for start in range(bounds[passage], bounds[passage + 1] - len(phrase)):
        if word_terms[np.uint64(word_at(tokens, start))] == phrase[0]:
            same = 1
            while same < len(phrase) and word_terms[word_at(tokens, start + same)] == phrase[same]:
                same += 1
            if same == len(phrase):
                return True
    return False
