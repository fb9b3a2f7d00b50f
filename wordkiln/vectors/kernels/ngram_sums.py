"""Adding up the stored rows of words' n-grams."""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Floats
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.strings import copy_bytes
from wordkiln.vectors.kernels.matrix_rows import Parts, add_row, prefetch_row
from wordkiln.vectors.kernels.ngrams import append_buckets

Ngrams = tuple[Parts, Counts, tuple[int, int, int]]
"""The stored buckets' rows; their ids, in rising order; and min_n, max_n and buckets."""
NgramScratch = tuple[Bytes, Counts, Counts]
"""Scratch for a word with its `<` and `>`, its buckets, and their indices among the stored ones."""

_ROWS_AHEAD = 3
_END_OF_LINE = np.frombuffer(b"</s>", np.uint8)


@kernel
def sum_ngram_rows(starts: Counts, found: Counts, bucket_ids: Counts, rows: Floats) -> Floats:
    """For each word w, the sum over its buckets `found[starts[w]:starts[w + 1]]`.

    Bucket `bucket_ids[i]` is `rows[i]`, and any other is zero.
    """
    sums = np.zeros((len(starts) - 1, rows.shape[1]), np.float32)
    for word in range(len(sums)):
        for bucket in found[starts[word] : starts[word + 1]]:
            # Most files store every bucket, and then no search is needed.
            in_place = bucket < len(bucket_ids) and bucket_ids[bucket] == bucket
            place = bucket if in_place else np.searchsorted(bucket_ids, bucket)
            if place < len(bucket_ids) and bucket_ids[place] == bucket:
                for column in range(rows.shape[1]):
                    sums[word, column] += rows[place, column]
    return sums


@inline
def add_ngrams(
    stream: Bytes, start: int, end: int, ngrams: Ngrams, scratch: NgramScratch, sums: Floats
) -> None:
    """Add `Subwords.vector` of a word to `sums`."""
    (rows, bucket_ids, hasher), (marked, found, places) = ngrams, scratch
    if _is_end_of_line(stream, start, end):
        return
    last = copy_bytes(stream, start, end, marked, 1)
    marked[0], marked[last] = ord("<"), ord(">")
    count, stored = append_buckets(marked, 0, last + 1, hasher, found, 0), 0
    _search_all(bucket_ids, found, count, places)
    for ngram in range(count):
        places[stored] = place = places[ngram]
        stored += bucket_ids[place] == found[ngram]
    for ngram in range(min(_ROWS_AHEAD, stored)):
        prefetch_row(rows, places[ngram])
    for ngram in range(stored):
        if ngram + _ROWS_AHEAD < stored:
            prefetch_row(rows, places[ngram + _ROWS_AHEAD])
        add_row(rows, places[ngram], np.float32(1 / count), sums)


@inline
def _is_end_of_line(stream: Bytes, start: int, end: int) -> bool:
    same = end - start == len(_END_OF_LINE)
    for at in range(len(_END_OF_LINE)):
        same = same and stream[start + at] == _END_OF_LINE[at]
    return same


@inline
def _search_all(ordered: Counts, values: Counts, count: int, places: Counts) -> None:
    """Binary-search each value in `ordered`. The searches run in lockstep, to overlap reads."""
    for item in range(count):
        places[item] = 0
    size = len(ordered)
    while size > 1:
        half = size // 2
        for item in range(np.uint64(count)):
            places[item] += half * (ordered[np.uint64(places[item] + half)] <= values[item])
        size -= half
