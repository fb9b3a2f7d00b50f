"""Answering `suggest` with any kind's text vectors, and its cost."""

from collections.abc import Callable, Container, Sequence

import numpy as np

from wordkiln.core.queries.cost import Cost
from wordkiln.jit.arrays import Array, Floats
from wordkiln.runtime.pacing import paced
from wordkiln.text.costs import time_for
from wordkiln.text.streams import Text, as_document
from wordkiln.vectors.covering import MOST_COVERED, ROUNDS, cover
from wordkiln.vectors.queries.suggest import SuggestRequest
from wordkiln.vectors.results import Suggestion

Embed = Callable[[list[Text]], Floats]

_TEXTS_AT_ONCE = 256
_MULTIPLY = 1e-4


def suggest(
    request: SuggestRequest,
    embed: Embed,
    weigh: Callable[[list[Text]], Array] | None = None,
    labelled: Container[str] = (),
) -> list[Suggestion]:
    """Return the texts that cover the others. A blank, repeated or `labelled` one is left out."""
    rows = _candidates(request.texts, labelled)
    parts = [
        [request.texts[row] for row in rows[some]] for some in paced(len(rows), _TEXTS_AT_ONCE)
    ]
    if not parts:
        return []
    vectors = np.concatenate([embed(parts[some.start]) for some in paced(len(parts), 1)])
    weights = weigh and np.concatenate([weigh(parts[some.start]) for some in paced(len(parts), 1)])
    return [Suggestion(rows[at], score) for at, score in cover(vectors, request.k, weights)]


def suggest_cost(request: SuggestRequest, each: Cost, dim: int) -> Cost:
    """Estimate the query, given the cost of one text's vector."""
    some = request.texts[:: 1 + len(request.texts) // 200]
    count = min(len(request.texts), MOST_COVERED)
    mean = sum(each.item + each.scan + time_for(each, text) for text in some) / max(len(some), 1)
    clustering = min(request.k, count) * dim * (ROUNDS + 8) * _MULTIPLY / 2
    return Cost(setup=count * (mean + clustering), other_values=3 * request.k, param="texts")


def _candidates(texts: Sequence[Text], labelled: Container[str]) -> list[int]:
    firsts: dict[str, int] = {}
    for some in paced(len(texts), 4096):
        for row, document in enumerate(map(as_document, texts[some]), some.start):
            if document.strip() and document not in labelled:
                firsts.setdefault(document, row)
    rows = [*firsts.values()]
    if len(rows) > MOST_COVERED:
        return sorted(np.random.default_rng(0).choice(rows, MOST_COVERED, replace=False).tolist())
    return rows
