"""Summing the rows that a fastText classifier averages for each line, exactly as fastText does."""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Floats, Ids
from wordkiln.jit.decorators import inline, kernel
from wordkiln.jit.key_table import extend_key

_FNV_OFFSET = 2166136261
_FNV_PRIME = 16777619
_NGRAM_PRIME = 116049371


@kernel
def token_hashes(marked: Bytes, bounds: Counts) -> tuple[Counts, Ids]:
    """Return each `<token>`'s key in our key table, and its signed fastText hash."""
    keys, hashes = np.empty(len(bounds) - 1, np.int64), np.empty(len(bounds) - 1, np.int32)
    for token in range(len(keys)):
        key, state = 0, _FNV_OFFSET
        for at in range(bounds[token] + 1, bounds[token + 1] - 1):
            key = extend_key(key, marked[at])
            state = ((state ^ int(np.int8(marked[at]))) * _FNV_PRIME) & 0xFFFFFFFF
        keys[token], hashes[token] = key, state
    return keys, hashes


@inline
def _add_row(sums: Floats, owner: int, share: np.float32, rows: Floats, row: int) -> None:
    target, source = sums[owner], rows[row]
    for column in range(len(source)):
        target[column] += share * source[column]


@kernel
def sum_lines(
    tokens: tuple[Ids, Ids, Counts, Counts],
    line_ends: Counts,
    rows: Floats,
    sizes: tuple[int, int],
    owners: Counts,
    sums: Floats,
) -> Counts:
    """Add each token's rows to `sums[owners[token]]`, and return how many rows each line has.

    `tokens` holds each token's word id or -1, its hash, and the bounds and buckets of its character
    n-grams. A line's last token is `</s>`, which has no n-grams. `sizes` is the number of words,
    whose rows precede the buckets' rows, and the longest word n-gram. A word n-gram's row is split
    equally between the owners of its first and last tokens.
    """
    (ids, hashes, gram_bounds, grams), (words, longest) = tokens, sizes
    buckets, counts = len(rows) - words, np.zeros(len(line_ends), np.int64)
    whole, half, start = np.float32(1), np.float32(0.5), 0
    for line, end in enumerate(line_ends):
        for token in range(start, end):
            owner = owners[token]
            if ids[token] >= 0:
                _add_row(sums, owner, whole, rows, ids[token])
                counts[line] += 1
            if token + 1 < end:
                for at in range(gram_bounds[token], gram_bounds[token + 1]):
                    _add_row(sums, owner, whole, rows, words + grams[at])
                    counts[line] += 1
            state = np.uint64(np.int64(hashes[token]))
            for last in range(token + 1, min(end, token + longest) if buckets else 0):
                state = state * np.uint64(_NGRAM_PRIME) + np.uint64(np.int64(hashes[last]))
                row = words + int(np.int64(state % np.uint64(buckets)))
                if owners[last] == owner:
                    _add_row(sums, owner, whole, rows, row)
                else:
                    _add_row(sums, owner, half, rows, row)
                    _add_row(sums, owners[last], half, rows, row)
                counts[line] += 1
        start = end
    return counts


@kernel
def leaf_products(rights: Floats, children: Counts, extra: float) -> Floats:
    """Return each leaf's probability; inner node n goes right with probability `rights[row, n]`.

    Nodes are numbered leaves first, and the root is last. `extra` is added to each probability.
    """
    leaves = len(children) + 1
    products, reach = np.empty((len(rights), leaves), np.float32), np.ones(2 * leaves - 1)
    for row in range(len(rights)):
        for node in range(leaves - 2, -1, -1):
            reach[children[node, 0]] = reach[leaves + node] * (1 - rights[row, node] + extra)
            reach[children[node, 1]] = reach[leaves + node] * (rights[row, node] + extra)
        for leaf in range(leaves):
            products[row, leaf] = reach[leaf]
    return products
