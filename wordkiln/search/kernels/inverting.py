"""Turning documents' tokens into postings, in two passes: one measures, and one fills.

Each pass takes a batch of documents, of which the first is the row `first`. Document i's terms are
`terms[bounds[i]:bounds[i + 1]]`, where a negative id is no term. `counts` is scratch, with a zero
for each term. `search.kernels.postings` describes the result.
"""

import numpy as np

from wordkiln.jit.arrays import Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import prefetch
from wordkiln.search.kernels.postings import (
    COUNT_BITS,
    LARGE,
    MAX_SMALL,
    PEAK_STEPS,
    RUN_LARGE,
    RUN_PEAK,
    RUN_SMALL,
    RUN_WINDOW,
    RUNS,
    SMALL,
    WINDOW,
    Postings,
    impact,
)

# A term's tally has the columns of `starts`, and then its latest window, counted from 1.
LAST_WINDOW = 3


@kernel
def measure_postings(terms: Ids, bounds: Counts, first: int, counts: Ids, tallies: Counts) -> None:
    """Add the documents' runs and postings to each term's tally."""
    for document in range(len(bounds) - 1):
        _count(terms, bounds[document], bounds[document + 1], counts, tallies)
        for at in range(bounds[document], bounds[document + 1]):
            term = terms[np.uint64(at)]
            if term >= 0 and counts[np.uint64(term)]:
                _tally(tallies, np.uint64(term), counts, (first + document) // WINDOW)


@kernel
def fill_postings(
    terms: Ids,
    bounds: Counts,
    first: int,
    counts: Ids,
    tallies: Counts,
    postings: Postings,
    norms: Floats,
) -> None:
    """Write the documents' postings where each term's tally points. Runs start as zeros."""
    _, runs, small, large = postings
    for document in range(len(bounds) - 1):
        window, place = divmod(first + document, WINDOW)
        _count(terms, bounds[document], bounds[document + 1], counts, tallies)
        for at in range(bounds[document], bounds[document + 1]):
            term = np.uint64(terms[np.uint64(at)])
            if terms[np.uint64(at)] < 0 or not counts[term]:
                continue
            count = _tally(tallies, term, counts, window)
            run = np.uint64(tallies[term, RUNS] - 1)
            if count <= MAX_SMALL:
                small[np.uint64(tallies[term, SMALL] - 1)] = place << COUNT_BITS | count
                runs[run, RUN_SMALL] += 1
            else:
                large[tallies[term, LARGE] - 1, 0] = place
                large[tallies[term, LARGE] - 1, 1] = count
                runs[run, RUN_LARGE] += 1
            peak = np.ceil(np.float64(impact(count, norms[first + document])) * PEAK_STEPS)
            runs[run, RUN_PEAK] = max(runs[run, RUN_PEAK], np.uint16(peak))
            runs[run, RUN_WINDOW] = window


@inline
def _count(terms: Ids, start: int, end: int, counts: Ids, tallies: Counts) -> None:
    for at in range(start, end):
        term = terms[np.uint64(at)]
        if term >= 0:
            prefetch(tallies, term * (LAST_WINDOW + 1))
            counts[np.uint64(term)] += 1


@inline
def _tally(tallies: Counts, term: np.uint64, counts: Ids, window: int) -> int:
    """Add one posting to a term's tally. Return the term's count, and reset that count to zero."""
    count, counts[term] = counts[term], 0
    tallies[term, RUNS] += tallies[term, LAST_WINDOW] <= window
    tallies[term, SMALL] += count <= MAX_SMALL
    tallies[term, LARGE] += count > MAX_SMALL
    tallies[term, LAST_WINDOW] = window + 1
    return int(count)
