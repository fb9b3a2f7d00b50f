"""Building the inverted index: mapping words to terms, and writing each term's postings."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.search.documents import DocumentStore
from wordkiln.search.kernels.inverting import LAST_WINDOW, fill_postings, measure_postings
from wordkiln.search.kernels.postings import LARGE, RUNS, SMALL
from wordkiln.search.writing.spool import Workspace, row_ranges, zeros
from wordkiln.text.kernels.word_ids import renumber, tally
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.ranking import most_frequent
from wordkiln.text.streams import Spans
from wordkiln.text.tables import Interner
from wordkiln.text.vocabulary import Vocabulary

# With k1 at 0 a norm would be 0, and a count of 0 would score 0 / 0.
_MIN_NORM = 1e-20


class Terms(NamedTuple):
    """The terms by falling count, ties by term, so the order depends on the documents alone."""

    strings: list[str]
    counts: Counts
    of_words: Ids


def find_terms(store: DocumentStore, pipeline: TextPipeline) -> Terms:
    stems = Interner(len(store.words))
    word_stems = stems.add(Spans.of(pipeline.stems(store.words.parts[0].copy())))
    word_counts = tally(store.tokens[:], len(store.words))[0]
    counts = np.bincount(word_stems, word_counts, len(stems)).astype(np.int64)
    order = most_frequent(stems.spans(), np.arange(len(stems)), counts, None)
    of_words = np.argsort(order).astype(np.int32)[word_stems]
    return Terms(stems.spans().select(order).strings(), counts[order], of_words)


def term_batches(store: DocumentStore, word_terms: Ids) -> Iterator[tuple[Ids, Counts, int]]:
    """Yield batches: term ids with `END` after each passage, document bounds, and the first row."""
    bounds = store.token_bounds[store.passages]
    for first, last in row_ranges(bounds):
        terms = store.tokens[bounds[first] : bounds[last]].copy()
        renumber(terms, word_terms)
        yield terms, bounds[first : last + 1] - bounds[first], first


def invert(
    store: DocumentStore, terms: Terms, k1: float, b: float, space: Workspace
) -> dict[str, Array]:
    """Return the arrays of `kernels.postings`, the vocabulary of terms, and each word's term."""
    lengths = np.diff(store.token_bounds[store.passages]) - np.diff(store.passages)
    norms = (
        (k1 * (1 - b + b * lengths / (lengths.mean() or 1))).clip(min=_MIN_NORM).astype(np.float32)
    )
    tallies = np.zeros((len(terms.counts), LAST_WINDOW + 1), np.int64)
    counts = np.zeros(len(tallies), np.int32)
    for ids, bounds, first in term_batches(store, terms.of_words):
        space.report("indexing", first / len(store) / 2)
        measure_postings(ids, bounds, first, counts, tallies)
    frequencies = tallies[:, SMALL] + tallies[:, LARGE]
    starts = np.zeros((len(tallies) + 1, LAST_WINDOW), np.int64)
    np.cumsum(tallies[:, :LAST_WINDOW], axis=0, out=starts[1:])

    scratch, sizes = space.scratch, starts[-1].tolist()
    runs = zeros(scratch, 4 * sizes[RUNS], np.uint16).reshape(-1, 4)
    small = zeros(scratch, sizes[SMALL], np.uint16)
    large = zeros(scratch, 2 * sizes[LARGE], np.int32).reshape(-1, 2)
    tallies[:, :LAST_WINDOW], tallies[:, LAST_WINDOW] = starts[:-1], 0
    for ids, bounds, first in term_batches(store, terms.of_words):
        space.report("indexing", (1 + first / len(store)) / 2)
        fill_postings(ids, bounds, first, counts, tallies, (starts, runs, small, large), norms)
    return {
        "postings_starts": starts,
        "postings_runs": runs,
        "postings_small": small,
        "postings_large": large,
        "postings_norms": norms,
        "word_terms": terms.of_words,
        **Vocabulary.build(terms.strings, terms.counts, frequencies, len(store)).arrays(),
    }
