"""Pooling the tokens of many texts into their vectors, in one call.

A text's vector is sum(w * t * v) / sum(w * t) over its distinct known words, where v is the word's
vector, w its weight, and t its count in the text, or 1 + ln(count).
"""

import math

import numpy as np

from wordkiln.jit.arrays import Array, Bytes, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import LANES, fma, load, splat, total
from wordkiln.jit.strings import ABSENT, END, append_token, split_stream
from wordkiln.text.kernels.word_rows import Words, find_rows
from wordkiln.vectors.kernels.matrix_rows import Parts, add_row, prefetch_row
from wordkiln.vectors.kernels.ngram_sums import Ngrams, NgramScratch, add_ngrams

_Tokens = tuple[Bytes, Counts, Counts, Ids]
"""A stream, and each token's start, end and row."""
_Tally = tuple[Counts, Counts, Floats, Ids]
"""Each token's key; a word's count and weight, at its first occurrence; and a hash table."""

_FNV_PRIME = 0x100000001B3
_MIXER = 0x2545F4914F6CDD1D
_SIGN = -(2**63)
_ROWS_AHEAD = 4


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
    assert texts == len(out[0])
    capacity = 64
    while capacity < 4 * longest:
        capacity *= 2
    keys, repeats = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    tally = keys, repeats, np.empty(len(rows), np.float32), np.full(capacity, -1, np.int32)
    width = (table[3] + LANES - 1) // LANES * LANES
    unknown = np.empty(len(stream), np.uint8)
    letters = 2 + _longest_word(starts, ends) if len(ngrams[1]) else 0
    min_n, max_n, _ = ngrams[2]
    most = letters * max(0, max_n - min_n + 1)
    buffers = np.empty(letters, np.uint8), np.empty(most, np.int64), np.empty(most, np.int64)
    scratch = np.empty(width, np.float32), np.empty(width, np.float32), buffers, unknown
    tokens, options = (stream, starts, ends, rows), (sublinear, normalize)
    from_subwords, listed = _pool(tokens, table, ngrams, weights, options, tally, scratch, out)
    return from_subwords, unknown[:listed]


@inline
def _pool(
    tokens: _Tokens,
    table: Parts,
    ngrams: Ngrams,
    weights: Floats,
    options: tuple[bool, bool],
    tally: _Tally,
    scratch: tuple[Floats, Floats, NgramScratch, Bytes],
    out: tuple[Floats, Counts, Counts],
) -> tuple[int, int]:
    stream, starts, ends, rows = tokens
    (_, repeats, shares, _), (sums, ngram_sum, buffers, unknown) = tally, scratch
    (sublinear, normalize), (vectors, token_counts, known_counts) = options, out
    first = from_subwords = listed = 0
    for text in range(len(vectors)):
        end, whole = _weigh(tokens, first, weights, sublinear, tally)
        _clear(sums)
        known, kept = 0, 0.0
        for token in range(first, end):
            if token + _ROWS_AHEAD < len(rows):
                prefetch_row(table, max(rows[token + _ROWS_AHEAD], 0))
            if not repeats[token]:
                continue
            # Weights are divided by their total first, so that no sum of large vectors overflows.
            share = np.float32(shares[token] / whole)
            if rows[token] != ABSENT:
                add_row(table, rows[token], share, sums)
            else:
                start, stop = starts[token], ends[token]
                if not _is_ascii(stream, start, stop):
                    listed = append_token(stream, start, stop, unknown, listed)
                if not len(ngrams[1]):
                    continue
                _clear(ngram_sum)
                add_ngrams(stream, start, stop, ngrams, buffers, ngram_sum)
                if not _norm(ngram_sum):
                    continue
                for at in range(len(sums)):
                    sums[at] += share * ngram_sum[at]
                from_subwords += repeats[token]
            known, kept = known + repeats[token], kept + shares[token]
        _write(sums, _norm(sums) if normalize else kept / whole, vectors, text)
        token_counts[text], known_counts[text] = end - first, known
        first = end + 1
    return from_subwords, listed


@inline
def _weigh(
    tokens: _Tokens, first: int, weights: Floats, sublinear: bool, tally: _Tally
) -> tuple[int, float]:
    """Tally the text that starts at `first`. Return where it ends, and its total weight."""
    stream, starts, ends, rows = tokens
    keys, repeats, shares, slots = tally
    end, whole = first, 0.0
    while rows[end] != END:
        keys[end] = rows[end] if rows[end] >= 0 else _key(stream, starts[end], ends[end])
        _count(keys, first, end, slots, repeats)
        end += 1
    for token in range(first, end):
        times = float(repeats[token])
        if sublinear and times > 1:
            times = 1 + math.log(times)
        shares[token] = times * weights[max(rows[token], -1)]
        whole += shares[token]
    return end, whole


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
def _longest_word(starts: Counts, ends: Counts) -> int:
    longest = 0
    for token in range(len(starts)):
        longest = max(longest, ends[token] - starts[token])
    return longest


@inline
def _key(stream: Bytes, start: int, end: int) -> int:
    """Return a negative hash key for a word outside the vocabulary."""
    state = end - start
    for at in range(start, end):
        state = (state ^ stream[at]) * _FNV_PRIME
    return state | _SIGN


@inline
def _count(keys: Counts, first: int, token: int, slots: Ids, repeats: Counts) -> None:
    """Count a token at its word's first occurrence in the text, which starts at `first`.

    A slot that points into an earlier text is free, so the table is never cleared.
    """
    slot = keys[token] * _MIXER >> 32 & (len(slots) - 1)
    while slots[slot] >= first and keys[slots[slot]] != keys[token]:
        slot = (slot + 1) & (len(slots) - 1)
    if slots[slot] < first:
        slots[slot] = token
    repeats[token] = 0
    repeats[slots[slot]] += 1


@inline
def _is_ascii(stream: Bytes, start: int, end: int) -> bool:
    while start < end and 0x20 < stream[start] < 0x80:
        start += 1
    return start == end


@inline
def _clear(sums: Floats) -> None:
    for at in range(len(sums)):
        sums[at] = 0


@inline
def _norm(sums: Floats) -> float:
    lanes = splat(0)
    for at in range(0, len(sums), LANES):
        lanes = fma(load(sums, at), load(sums, at), lanes)
    squares = np.float64(total(lanes))
    if not 1e-25 < squares < 1e35:  # float32 may have overflowed or underflowed
        squares = np.float64(0)
        for number in sums:
            squares += np.float64(number) * number
    return math.sqrt(squares)


@inline
def _write(sums: Floats, divisor: float, vectors: Array, text: int) -> None:
    factor = 1 / divisor if divisor > 0 else 0.0
    if not 1e-30 < factor < 1e30:  # the factor may not fit in float32
        for at in range(vectors.shape[1]):
            vectors[text, at] = sums[at] * factor
        return
    for at in range(vectors.shape[1]):
        vectors[text, at] = sums[at] * np.float32(factor)
