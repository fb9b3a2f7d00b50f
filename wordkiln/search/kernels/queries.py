"""Queries as weighted terms, and the roles that terms play in ranking."""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Floats, Ids
from wordkiln.jit.decorators import kernel
from wordkiln.jit.strings import END
from wordkiln.search.kernels.postings import inverse_frequency

CONTENT, SEGMENT, PAIR, COMMON, EXACT = range(5)
"""A word; one of several Chinese, Japanese or Korean characters; two such characters; a stop word;
a word's exact form. The first two are neighbours of each other, and the first three are a match."""

Queries = tuple[Counts, Ids, Floats, Floats, Floats, Ids]
"""`bounds`, and five columns. Query q's distinct terms are from `bounds[q]` to `bounds[q + 1]`.

- `terms`, in the query's order.
- `weights`, by which BM25 multiplies a term's impact.
- `strengths`: a term's idf, scaled by its factor and its role's weight.
- `shares`: its part in all that the query asks for.
- `previous`: the place of the uncommon word before it, or -1.
"""


@kernel
def weigh_queries(
    starts: Counts,
    documents: int,
    tokens: Ids,
    factors: Floats,
    roles: Bytes,
    role_weights: Floats,
    by_role: bool,
) -> Queries:
    """Weight term ids, in which `END` follows each query. Unknown terms are left out.

    A token's factor scales its idf. A negative one marks an alternative to the token before, which
    adds nothing to what the query asks for. An unknown token asks for its factor of the highest
    idf.
    """
    bounds, terms = np.zeros(len(tokens) + 1, np.int64), np.empty(len(tokens), np.int32)
    weights, strengths = np.zeros(len(tokens), np.float32), np.zeros(len(tokens), np.float32)
    shares, previous = np.zeros(len(tokens), np.float32), np.empty(len(tokens), np.int32)
    count = size = 0
    asked, last = 1e-30, -1
    for token, term in enumerate(tokens):
        if term == END:
            for at in range(bounds[count], size):
                shares[at] /= asked
            count, asked, last = count + 1, 1e-30, -1
            bounds[count] = size
        elif term < 0:
            asked += factors[token] * np.log1p(2.0 * documents + 1)
        else:
            at, role = bounds[count], roles[term]
            while at < size and terms[at] != term:
                at += 1
            idf = abs(factors[token]) * inverse_frequency(starts, term, documents)
            weights[at] += idf * (role_weights[role] if by_role else 1)
            if at == size:
                terms[at], strengths[at], previous[at] = term, idf * role_weights[role], last
                # A segment is also asked for by its pairs, and an exact form by its word.
                shares[at] = strengths[at] * (role != SEGMENT and role != EXACT)
                asked += shares[at] * (factors[token] > 0)
                size, last = size + 1, at if role <= SEGMENT and factors[token] > 0 else last
    own = slice(0, size)
    return bounds[: count + 1], terms[own], weights[own], strengths[own], shares[own], previous[own]
