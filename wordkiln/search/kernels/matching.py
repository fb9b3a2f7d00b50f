"""Reading documents' words against a query's terms."""

import numpy as np

from wordkiln.jit.arrays import Array, Bytes, Counts, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.simd import prefetch_read
from wordkiln.jit.strings import copy_bytes
from wordkiln.search.kernels.postings import impact
from wordkiln.search.kernels.queries import PAIR, Queries
from wordkiln.search.kernels.tokens import Tokens, word_at

Words = tuple[Tokens, Counts, Counts, Ids, Bytes, int]
"""A segment's `tokens`, where each passage's begin, each document's first passage, each word's
term, each term's role, and the index's row of its first document."""
Names = tuple[Bytes, Counts, Bytes, Counts]
"""The text and the bounds of the table of ids, and then of the table of words."""

MAX_MATCHED = 200
HIT_END = "\x1e"
_HIT_END = ord(HIT_END)
_TOKENS_A_LINE = 32


@inline
def table_size(terms: int) -> int:
    """The slots for a table of this many terms. It is sparse, so most probes end at once."""
    size = 256
    while size < 8 * terms:
        size *= 2
    return size


@inline
def fill_table(table: Ids, terms: Ids, first: int, last: int) -> int:
    """List the places of a query's terms, for `place_of`. Return the mask of the slots in use."""
    mask = table_size(last - first) - 1
    for slot in range(mask + 1):
        table[slot] = -1
    for place in range(first, last):
        slot = terms[place] & mask
        while table[slot] >= 0:
            slot = (slot + 1) & mask
        table[slot] = place if terms[place] >= 0 else -1
    return mask


@inline
def place_of(word: int, word_terms: Ids, table: Ids, mask: int, terms: Ids) -> int:
    """Where in `terms` the query has a word's term, or -1."""
    if word < 0:
        return -1
    term = word_terms[np.uint64(word)]
    slot = term & mask
    while table[np.uint64(slot)] >= 0 and terms[table[np.uint64(slot)]] != term:
        slot = (slot + 1) & mask
    return int(table[np.uint64(slot)])


@inline
def own_row(words: Words, row: int) -> int:
    """Return the segment's own row for one of the index, or -1 if it is not among them."""
    return row - words[5] if 0 <= row - words[5] < len(words[2]) - 1 else -1


@inline
def prefetch_words(words: Words, rows: Ids, query: int) -> None:
    """Start to bring the first words of a query's documents into the cache, all at once."""
    for at in range(rows.shape[1]):
        if own_row(words, rows[query, at]) >= 0:
            prefetch_document(words, own_row(words, rows[query, at]))


@inline
def prefetch_document(words: Words, row: int) -> None:
    start = words[1][words[2][row]]
    for line in range(3):
        prefetch_read(words[0][0], start + line * _TOKENS_A_LINE)


@kernel
def describe_hits(
    words: Words,
    names: Names,
    queries: Queries,
    rows: Ids,
    shown: Counts,
    by_words: bool,
    measures: Array,
) -> tuple[Bytes, Bytes]:
    """Return streams of a segment's hits' ids and matched words, and fill in their measures.

    Separators part a hit's words, and `HIT_END` follows them. Common words are listed only for a
    query that has no other. The measures are those of `search.relevance`, with the third not yet in
    its units.

    `shown[q, i]` becomes the passage to show: the one that has the most of the query's weight, if
    `by_words` and any has some; else the one that it names already; else the first.
    """
    tokens, token_bounds, passages, word_terms = words[:4]
    id_text, id_bounds, word_text, word_bounds = names
    bounds, terms, roles = queries[0], queries[1], queries[6]
    room, size, id_size = _room(words, rows), rows.size, 0
    matched, ends = np.empty(room, np.int32), np.zeros(rows.size + 1, np.int64)
    table, counts = np.empty(table_size(len(terms)), np.int32), np.zeros(len(terms), np.int32)
    found = hits = 0
    for query in range(len(rows)):
        prefetch_words(words, rows, query)
        mask = fill_table(table, terms, bounds[query], bounds[query + 1])
        listed, known = 255, 0.0
        for place in range(bounds[query], bounds[query + 1]):
            listed = PAIR if roles[place] <= PAIR else listed
            known += queries[4][place]
        for at in range(rows.shape[1]):
            row, best = own_row(words, rows[query, at]), 0.0
            if row < 0:
                continue
            shown[query, at] = max(shown[query, at], passages[row])
            id_size += id_bounds[row + 1] - id_bounds[row]
            for passage in range(passages[row], passages[row + 1]):
                for token in range(token_bounds[passage], token_bounds[passage + 1]):
                    word = word_at(tokens, token)
                    place = place_of(word, word_terms, table, mask, terms)
                    if place >= 0:
                        counts[place] += 1
                        if roles[place] <= listed and _joins(matched, ends[hits], found, word):
                            matched[found], found = word, found + 1
                            size += word_bounds[word + 1] - word_bounds[word]
                score, share, strength = _take_score(counts, queries, query)
                measures[0, query, at] = max(measures[0, query, at], min(share, 1))
                measures[1, query, at] = min(known, 1)
                measures[2, query, at] = max(measures[2, query, at], strength)
                if by_words and score > best:
                    best, shown[query, at] = score, passage
            hits += 1
            ends[hits] = found

    ids, stream = np.empty(id_size, np.uint8), np.empty(size, np.uint8)
    id_size = size = hits = 0
    for listed_row in rows.flat:
        row = own_row(words, int(listed_row))
        if row >= 0:
            id_size = copy_bytes(id_text, id_bounds[row], id_bounds[row + 1], ids, id_size)
            for at in range(ends[hits], ends[hits + 1]):
                word = matched[at]
                size = copy_bytes(word_text, word_bounds[word], word_bounds[word + 1], stream, size)
            size += ends[hits] == ends[hits + 1]
            stream[size - 1], hits = _HIT_END, hits + 1
    return ids, stream[:size]


@inline
def _room(words: Words, rows: Ids) -> int:
    bounds, passages = words[1:3]
    total = 0
    for query in range(len(rows)):
        for at in range(rows.shape[1]):
            row = own_row(words, rows[query, at])
            if row >= 0:
                total += min(bounds[passages[row + 1]] - bounds[passages[row]], MAX_MATCHED)
    return total


@inline
def _joins(matched: Ids, start: int, end: int, word: int) -> bool:
    """Whether a hit's list of words lacks this one, and has room for it."""
    if end - start == MAX_MATCHED:
        return False
    while start < end and matched[start] != word:
        start += 1
    return start == end


@inline
def _take_score(counts: Ids, queries: Queries, query: int) -> tuple[float, float, float]:
    """Return a passage's BM25 at a norm of 1, its share and its strength, and clear its counts."""
    bounds, _, weights, strengths, shares = queries[:5]
    score = share = strength = 0.0
    for place in range(bounds[query], bounds[query + 1]):
        score += weights[place] * impact(counts[place], 1)
        if counts[place] and shares[place]:
            share, strength = share + shares[place], strength + strengths[place]
        counts[place] = 0
    return score, share, strength
