"""Checking untrusted postings in one pass. Every index is tested before it is used."""

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.jit.decorators import kernel
from wordkiln.search.kernels.postings import (
    COUNT_BITS,
    LARGE,
    RUN_LARGE,
    RUN_SMALL,
    RUN_WINDOW,
    RUNS,
    SMALL,
    WINDOW,
)

SOUND, WRONG_STARTS, WRONG_RUNS, WRONG_SMALL, WRONG_LARGE = range(5)


@kernel
def find_fault(starts: Counts, runs: Array, small: Array, large: Ids, documents: int) -> int:
    """Return the code of the first array that breaks the layout in `postings.py`, or `SOUND`.

    Each term has runs whose windows rise. Each run has postings whose places rise and name
    documents. `starts` says where each term's runs and postings begin, and nothing is left over.
    """
    run = at_small = at_large = 0
    for term in range(len(starts)):
        begins = starts[term, RUNS] == run and starts[term, SMALL] == at_small
        if not (begins and starts[term, LARGE] == at_large):
            return WRONG_STARTS
        if term == len(starts) - 1:
            break
        end, window = starts[term + 1, RUNS], -1
        if not run < end <= len(runs):
            return WRONG_STARTS
        while run < end:
            smalls, larges = np.int64(runs[run, RUN_SMALL]), np.int64(runs[run, RUN_LARGE])
            if runs[run, RUN_WINDOW] <= window or not 0 < smalls + larges <= WINDOW:
                return WRONG_RUNS
            window = int(runs[run, RUN_WINDOW])
            room = min(WINDOW, documents - window * WINDOW)
            if at_small + smalls > len(small):
                return WRONG_SMALL
            if at_large + larges > len(large):
                return WRONG_LARGE

            place, rises = -1, True
            for at in range(at_small, at_small + smalls):
                rises &= small[at] >> COUNT_BITS > place
                place = small[at] >> COUNT_BITS
            if not (rises and place < room):
                return WRONG_SMALL
            place = -1
            for at in range(at_large, at_large + larges):
                rises &= large[at, 0] > place
                place = large[at, 0]
            if not (rises and place < room):
                return WRONG_LARGE
            run, at_small, at_large = run + 1, at_small + int(smalls), at_large + int(larges)
    whole = run == len(runs) and at_small == len(small) and at_large == len(large)
    return SOUND if whole else WRONG_STARTS
