"""From the tokens of many texts to their vectors, in one call.

A text's vector is sum(w * t * v) / sum(w * t) over its distinct known words, where v is the word's
vector, w its weight, and t its count in the text, or 1 + ln(count).
"""

import math

import numpy as np

from wordkiln.arrays import Array, Bytes, Counts, Floats, Ids
from wordkiln.native.jit import inline, kernel
from wordkiln.native.matrix_rows import Parts, add_row, fetch_row
from wordkiln.native.ngrams import ngram_buckets
from wordkiln.native.simd import LANES, fma, load, splat, total
from wordkiln.native.strings import ABSENT, END, append_token, copy_bytes, split_stream
from wordkiln.native.word_rows import Words, find_rows

Ngrams = tuple[Parts, Counts, int, int, int]
"""The buckets' rows, their ids (none, without subwords), min_n, max_n and the number of buckets."""

_FNV_PRIME = 0x100000001B3
_MIXER = 0x2545F4914F6CDD1D
_SIGN = -(2**63)
_ROWS_AHEAD = 4
_END_OF_LINE = np.frombuffer(b"</s>", np.uint8)


@kernel
def pool_texts(
    stream: Bytes,
    words: Words,
    table: Parts,
    ngrams: Ngrams,
    weights: Floats,
    sublinear: bool,
    normalize: bool,
    out: tuple[Floats, Counts, Counts],
) -> tuple[int, Bytes]:
    """Pool each document of a stream. The last weight is that of a word outside the vocabulary.

    Fills `out` with each text's vector, its count of tokens and its count of known tokens. Returns
    how many tokens had their vector from subwords, and a stream of the tokens outside the
    vocabulary that may have another spelling: those that are not plain ASCII.
    """
    starts, ends = split_stream(stream)
    rows = find_rows(words, stream, starts, ends)
    texts, longest = _measure(rows)
    dim, (vectors, token_counts, known_counts) = table[3], out
    assert texts == len(vectors)
    sums = np.empty((dim + LANES - 1) // LANES * LANES, np.float32)
    spelled = np.empty(len(sums), np.float32)
    keys, repeats = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    shares = np.empty(len(rows), np.float64)
    capacity = 64
    while capacity < 4 * longest:
        capacity *= 2
    slots = np.full(capacity, -1, np.int32)
    unknown = np.empty(len(stream), np.uint8)
    first = from_subwords = listed = 0
    for text in range(texts):
        end = first
        while rows[end] != END:
            keys[end] = rows[end] if rows[end] >= 0 else _key(stream, starts[end], ends[end])
            _count(keys, first, end, slots, repeats)
            end += 1
        # Shares are scaled before they are used, so that no sum of large vectors overflows.
        whole = 0.0
        for token in range(first, end):
            times = float(repeats[token])
            if sublinear and times > 1:
                times = 1 + math.log(times)
            shares[token] = times * weights[max(rows[token], -1)]
            whole += shares[token]
        _clear(sums)
        known, kept = 0, 0.0
        for token in range(first, end):
            if token + _ROWS_AHEAD < len(rows):
                fetch_row(table, max(rows[token + _ROWS_AHEAD], 0))
            if not repeats[token]:
                continue
            share = np.float32(shares[token] / whole)
            if rows[token] != ABSENT:
                add_row(table, rows[token], share, sums)
            else:
                if not _is_plain(stream, starts[token], ends[token]):
                    listed = append_token(stream, starts[token], ends[token], unknown, listed)
                if not len(ngrams[1]):
                    continue
                if not _mean_of_ngrams(stream, starts[token], ends[token], ngrams, spelled):
                    continue
                for at in range(dim):
                    sums[at] += share * spelled[at]
                from_subwords += repeats[token]
            known, kept = known + repeats[token], kept + shares[token]
        _write(sums, _length(sums) if normalize else kept / whole, vectors, text)
        token_counts[text], known_counts[text] = end - first, known
        first = end + 1
    return from_subwords, unknown[:listed]


@inline
def _measure(rows: Ids) -> tuple[int, int]:
    """How many texts there are, and how many tokens the longest has."""
    texts = longest = length = 0
    for row in rows:
        texts += row == END
        length = 0 if row == END else length + 1
        longest = max(longest, length)
    return texts, longest


@inline
def _key(stream: Bytes, start: int, end: int) -> int:
    """A negative number that stands for a word outside the vocabulary."""
    state = end - start
    for at in range(start, end):
        state = (state ^ stream[at]) * _FNV_PRIME
    return state | _SIGN


@inline
def _count(keys: Counts, first: int, token: int, slots: Ids, repeats: Counts) -> None:
    """Count a token at its word's first place in the text, which starts at `first`.

    A slot that holds a place of an earlier text is free, so the table is never cleared.
    """
    slot = keys[token] * _MIXER >> 32 & (len(slots) - 1)
    while slots[slot] >= first and keys[slots[slot]] != keys[token]:
        slot = (slot + 1) & (len(slots) - 1)
    if slots[slot] < first:
        slots[slot] = token
    repeats[token] = 0
    repeats[slots[slot]] += 1


@inline
def _is_plain(stream: Bytes, start: int, end: int) -> bool:
    while start < end and 0x20 < stream[start] < 0x80:
        start += 1
    return start == end


@kernel
def _mean_of_ngrams(stream: Bytes, start: int, end: int, ngrams: Ngrams, mean: Floats) -> bool:
    """Fill `mean` as `Subwords.vector` does, and return whether it is other than zeros."""
    rows, bucket_ids, min_n, max_n, buckets = ngrams
    marked, bounds = np.empty(end - start + 2, np.uint8), np.empty(2, np.int64)
    marked[0], marked[copy_bytes(stream, start, end, marked, 1)] = ord("<"), ord(">")
    bounds[0], bounds[1] = 0, 0 if _is_end_of_line(stream, start, end) else len(marked)
    found = ngram_buckets(marked, bounds, min_n, max_n, buckets)[1]
    _clear(mean)
    for bucket in found:
        place = _place(bucket_ids, bucket)
        if bucket_ids[place] == bucket:
            add_row(rows, place, np.float32(1 / len(found)), mean)
    return _length(mean) > 0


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


@inline
def _clear(sums: Floats) -> None:
    for at in range(len(sums)):
        sums[at] = 0


@inline
def _length(sums: Floats) -> float:
    lanes = splat(0)
    for at in range(0, len(sums), LANES):
        lanes = fma(load(sums, at), load(sums, at), lanes)
    squares = np.float64(total(lanes))
    if not 1e-25 < squares < 1e35:  # float32 may have lost them
        squares = np.float64(0)
        for number in sums:
            squares += np.float64(number) * number
    return math.sqrt(squares)


@inline
def _write(sums: Floats, divisor: float, vectors: Array, text: int) -> None:
    factor = 1 / divisor if divisor > 0 else 0.0
    for at in range(vectors.shape[1]):
        vectors[text, at] = sums[at] * factor
