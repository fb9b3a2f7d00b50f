"""Neighbour and analogy queries.

Each is planned as a `Search`, then run, then named. The steps are apart so that a server can run
the searches of many requests in one pass over the matrix. A plan of None is a query whose word is
missing.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import Any

import numpy as np

from wordkiln.core.queries.fields import Missing
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Floats
from wordkiln.runtime.pacing import PACER
from wordkiln.runtime.resources import available_cores
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.exact import QUERIES_PER_PASS, Hits, Search
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.queries.fields import Query
from wordkiln.words.expression import parse_expression
from wordkiln.words.lookup import Target, find_target, unit
from wordkiln.words.queries.nearest import AnalogyQuery, Answers, Method
from wordkiln.words.results import Neighbor

MAX_TERMS = 100
# A pass over a smaller table takes less time than naming its hits, which holds the GIL.
_NUMBERS_FOR_THREADS = 4_000_000

Plan = Sequence[Search | None]


def plan_neighbors(
    embeddings: Embeddings,
    queries: Sequence[Query],
    k: int,
    *,
    exclude: Sequence[str] = (),
    top_words: int | None = None,
    exact: bool = False,
    missing: Missing = "error",
) -> Plan:
    excluded = _known_rows(embeddings, exclude) if len(exclude) else []
    targets = [find_target(embeddings, query, missing, "queries") for query in queries]
    return [
        target
        and _search(
            unit(target.vector), k, [target], limit=top_words, excluded=excluded, exact=exact
        )
        for target in targets
    ]


def plan_analogies(
    embeddings: Embeddings,
    queries: Sequence[AnalogyQuery],
    k: int,
    *,
    method: Method = "add",
    top_words: int | None = None,
    exact: bool = False,
    missing: Missing = "error",
) -> Plan:
    """Plan each analogy from its inputs' unit vectors. No input word is an answer."""

    def plan(query: AnalogyQuery) -> Search | None:
        positive, negative = _terms(query)
        found = [find_target(embeddings, term, missing, "positive") for term in positive]
        found += [find_target(embeddings, term, missing, "negative") for term in negative]
        targets = [target for target in found if target]
        if len(targets) < len(found):
            return None
        units = unit_rows(np.array([target.vector for target in targets]))
        if method == "mul":
            return _search(units, k, targets, limit=top_words, positives=len(positive))
        total = np.array([1.0] * len(positive) + [-1.0] * len(negative)) @ units
        return _search(unit(total), k, targets, limit=top_words, exact=exact)

    return [plan(query) for query in queries]


def answer(embeddings: Embeddings, plan: Plan) -> Answers:
    """Run a plan. Its passes run in parallel, except on a server, which shares out its cores."""

    def of_part(part: Plan) -> Answers:
        return name_hits(embeddings, part, embeddings.search([each for each in part if each]))

    passes = -(-len(plan) // QUERIES_PER_PASS)
    if passes < 2 or PACER.get() or len(embeddings.norms) * embeddings.dim < _NUMBERS_FOR_THREADS:
        return of_part(plan)
    bounds = pairwise(len(plan) * part // passes for part in range(passes + 1))
    with ThreadPoolExecutor(min(passes, available_cores())) as threads:
        return list(chain.from_iterable(threads.map(of_part, (plan[a:b] for a, b in bounds))))


def name_hits(embeddings: Embeddings, plan: Plan, found: Sequence[Hits]) -> Answers:
    """Return the hits of a plan's searches as words and scores."""
    word = embeddings.vocabulary.word
    named = (list(map(Neighbor, map(word, hits.rows), hits.scores)) for hits in found)
    return [next(named) if search else None for search in plan]


def _known_rows(embeddings: Embeddings, words: Sequence[str]) -> list[int]:
    return sorted({row for row in embeddings.rows(words).tolist() if row >= 0})


def _search(direction: Floats, k: int, targets: Sequence[Target], **options: Any) -> Search:
    own = [row for target in targets for row in target.rows]
    keys = [key for target in targets for key in target.keys]
    return Search(direction, k, own, keys=keys, **options)


def _terms(query: AnalogyQuery) -> tuple[Sequence[Query], Sequence[Query]]:
    fields = {"expression": query} if isinstance(query, str) else query
    positive, negative = fields.get("positive") or (), fields.get("negative") or ()
    if fields.get("expression") is not None:
        if positive or negative:
            raise InvalidInput(
                "Give an expression, or positive and negative words, but not both.",
                param="expression",
            )
        positive, negative = parse_expression(fields["expression"])
    if not 0 < len(positive) + len(negative) <= MAX_TERMS:
        raise InvalidInput(
            f"An analogy takes 1 to {MAX_TERMS} words. Give positive and negative ones, or an "
            "expression such as king - man + woman.",
            param="positive",
        )
    return positive, negative
