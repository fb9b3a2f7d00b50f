"""Adding up the stored rows of words' n-grams."""

import numpy as np

from wordkiln.arrays import Bytes, Counts, Floats
from wordkiln.native.jit import inline, kernel
from wordkiln.native.matrix_rows import Parts, add_row, fetch_row
from wordkiln.native.ngrams import append_buckets
from wordkiln.native.strings import copy_bytes

Ngrams = tuple[Parts, Counts, tuple[int, int, int]]
"""The stored buckets' rows; their ids, in rising order; and min_n, max_n and buckets."""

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
    stream: Bytes, start: int, end: int, ngrams: Ngrams, scratch: tuple[Bytes, Counts], sums: Floats
) -> None:
    """Add `Subwords.vector` of a word to `sums`. `scratch` has room for it and its buckets."""
    (rows, bucket_ids, hasher), (marked, found) = ngrams, scratch
    if _is_end_of_line(stream, start, end):
        return
    last = copy_bytes(stream, start, end, marked, 1)
    marked[0], marked[last] = ord("<"), ord(">")
    count, stored = append_buckets(marked, 0, last + 1, hasher, found, 0), 0
    for bucket in range(count):
        place = _place(bucket_ids, found[bucket])
        if bucket_ids[place] == found[bucket]:
            fetch_row(rows, place)
            found[stored] = place
            stored += 1
    for bucket in range(stored):
        add_row(rows, found[bucket], np.float32(1 / count), sums)


@inline
def _is_end_of_line(stream: Bytes, start: int, end: int) -> bool:
    same = end - start == len(_END_OF_LINE)
    for at in range(len(_END_OF_LINE)):
        same = same and stream[start + at] == _END_OF_LINE[at]
    return same


@inline
def _place(ordered: Counts, value: int) -> int:
    """Where a value is, if it is there. Imported files store every bucket, and need no search."""
    if value < len(ordered) and ordered[value] == value:
        return value
    place, size = 0, len(ordered)
    while size > 1:
        half = size // 2
        place += half * (ordered[np.uint64(place + half)] <= value)
        size -= half
    return place
