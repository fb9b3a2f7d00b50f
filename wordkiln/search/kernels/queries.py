"""Queries as weighted terms, and the roles that terms play in ranking."""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Floats, Ids
from wordkiln.jit.decorators import kernel
from wordkiln.jit.strings import END
from wordkiln.text.kernels.word_rows import Words, fill_rows

CONTENT, SEGMENT, PAIR, COMMON, EXACT = range(5)
"""A word; one of several Chinese, Japanese or Korean characters; two such characters; a stop word;
a word's exact form. The first two are neighbours of each other, and the first three are a match."""

KEY, FREQUENCY, ROLE = range(3)
"""A term's statistics: a number that no other term has, or `END`; how many documents have it; and
its role. If no document has it, all three are 0."""

Queries = tuple[Counts, Ids, Floats, Floats, Floats, Ids, Bytes]
"""`bounds`, and six columns. Query q's distinct terms are from `bounds[q]` to `bounds[q + 1]`.

- `terms`, in the query's order, as one segment numbers them. Those that it lacks are negative.
- `weights`, by which BM25 multiplies a term's impact.
- `strengths`: a term's idf, scaled by its factor and its role's weight.
- `shares`: its part in all that the query asks for.
- `previous`: the place of the uncommon word before it, or -1.
- `roles`.
"""


@kernel
def add_statistics(
    vocabulary: Words,
    frequencies: Counts,
    roles: Bytes,
    lost: tuple[Counts, Counts],
    before: int,
    source: Bytes,
    starts: Counts,
    ends: Counts,
    terms: Ids,
    statistics: Counts,
) -> None:
    """Fill in one segment's numbers for some spans, and add its documents to their statistics.

    Earlier segments have `before` terms in all.
    """
    fill_rows(terms, vocabulary, source, starts, ends)
    for at, term in enumerate(terms):
        if term == END:
            statistics[at, KEY] = END
        elif term >= 0:
            frequency, low, high = frequencies[term], 0, len(lost[0])
            while high - low > 1:
                middle = (low + high) >> 1
                low, high = (middle, high) if lost[0][middle] <= term else (low, middle)
            if high and lost[0][low] == term:
                frequency -= lost[1][low]
            if frequency:
                statistics[at, KEY], statistics[at, ROLE] = before + term, roles[term]
                statistics[at, FREQUENCY] += frequency


@kernel
def weigh_queries(
    numbers: Ids,
    statistics: Counts,
    documents: int,
    factors: Floats,
    role_weights: Floats,
    by_role: bool,
) -> tuple[Counts, Ids, tuple[Floats, Floats, Floats, Ids, Bytes], Counts]:
    """Weight tokens, among which `END` follows each query. Unknown terms are left out.

    Return `bounds`, `terms` for each segment, the other columns, and the terms' frequencies.

    A token's factor scales its idf. A negative one marks an alternative to the token before, which
    adds nothing to what the query asks for. An unknown token asks for its factor of the highest
    idf.
    """
    most = len(factors)
    bounds, terms = np.zeros(most + 1, np.int64), np.empty(numbers.shape, np.int32)
    weights, strengths = np.zeros(most, np.float32), np.zeros(most, np.float32)
    shares, previous = np.zeros(most, np.float32), np.empty(most, np.int32)
    roles, keys, frequencies = np.empty(most, np.uint8), bounds.copy(), bounds.copy()
    count = size = 0
    asked, last = 1e-30, -1
    for token, factor in enumerate(factors):
        key, frequency = statistics[token, KEY], statistics[token, FREQUENCY]
        if key == END:
            for at in range(bounds[count], size):
                shares[at] /= asked
            count, asked, last = count + 1, 1e-30, -1
            bounds[count] = size
        elif not frequency:
            asked += factor * np.log1p(2.0 * documents + 1)
        else:
            at, role = bounds[count], statistics[token, ROLE]
            while at < size and keys[at] != key:
                at += 1
            idf = abs(factor) * np.log1p((documents - frequency + 0.5) / (frequency + 0.5))
            weights[at] += idf * (role_weights[role] if by_role else 1)
            if at == size:
                for segment in range(len(numbers)):
                    terms[segment, at] = numbers[segment, token]
                keys[at], frequencies[at], roles[at] = key, frequency, role
                strengths[at], previous[at] = idf * role_weights[role], last
                # A Chinese word is also asked for by its pairs, and an exact form by its word.
                shares[at] = strengths[at] * (role != SEGMENT and role != EXACT)
                asked += shares[at] * (factor > 0)
                size, last = size + 1, at if role <= SEGMENT and factor > 0 else last
    own = slice(0, size)
    columns = weights[own], strengths[own], shares[own], previous[own], roles[own]
    return bounds[: count + 1], terms, columns, frequencies[own]
