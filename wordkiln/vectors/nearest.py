"""Neighbour and analogy queries.

Each is planned as a `Search`, then run, then named. The steps are apart so that a server can run
the searches of many requests in one pass over the matrix. A plan of None is a query whose word is
missing.
"""

from collections.abc import Sequence

import numpy as np

from wordkiln.arrays import Floats
from wordkiln.errors import InvalidInput
from wordkiln.vectors import arguments
from wordkiln.vectors.embeddings import Embeddings, Entry
from wordkiln.vectors.expression import parse_expression
from wordkiln.vectors.geometry import unit_rows
from wordkiln.vectors.lookup import Target, find_target, find_word, unit
from wordkiln.vectors.results import AnalogyQuery, Method, Missing, Neighbor, Query
from wordkiln.vectors.search import Hits, Search

MAX_TERMS = 100

Plan = Sequence[Search | None]
Answers = list[list[Neighbor] | None]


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
    excluded = sorted({row for row in map(embeddings.row, exclude) if row is not None})
    targets = [find_target(embeddings, query, missing, "queries") for query in queries]
    return [
        target and Search(unit(target.vector), k, _rows([target]), top_words, excluded, exact=exact)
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
    """Every input is scaled to unit length first, and no input word is an answer."""

    def plan(query: AnalogyQuery) -> Search | None:
        positive, negative = _terms(query)
        found = [find_target(embeddings, term, missing, "positive") for term in positive]
        found += [find_target(embeddings, term, missing, "negative") for term in negative]
        targets = [target for target in found if target]
        if len(targets) < len(found):
            return None
        units = unit_rows(np.array([target.vector for target in targets]))
        if method == "mul":
            return Search(units, k, _rows(targets), top_words, positives=len(positive))
        total = np.array([1.0] * len(positive) + [-1.0] * len(negative)) @ units
        return Search(unit(total), k, _rows(targets), top_words, exact=exact)

    return [plan(query) for query in queries]


def answer(embeddings: Embeddings, plan: Plan) -> Answers:
    return name_hits(embeddings, plan, embeddings.search([each for each in plan if each]))


def name_hits(embeddings: Embeddings, plan: Plan, found: Sequence[Hits]) -> Answers:
    """Put words to the hits of a plan's searches."""
    word = embeddings.vocabulary.word
    named = (list(map(Neighbor, map(word, hits.rows), hits.scores)) for hits in found)
    return [next(named) if search else None for search in plan]


def neighbors_within(
    embeddings: Embeddings,
    queries: Sequence[Query],
    k: int,
    within: Sequence[str],
    *,
    exclude: Sequence[str] = (),
    top_words: int | None = None,
    missing: Missing = "error",
) -> Answers:
    """Neighbours among the words given, which may have their vectors from subwords."""
    excluded = {entry.key for entry in map(embeddings.find, exclude) if entry}

    def allowed(entry: Entry) -> bool:
        frequent = top_words is None or (entry.row is not None and entry.row < top_words)
        return frequent and entry.key not in excluded and bool(entry.vector.any())

    entries = (find_word(embeddings, word, missing, "within") for word in within)
    candidates = {entry.key: entry.vector for entry in entries if entry and allowed(entry)}
    keys = list(candidates)
    units: Floats = unit_rows(np.array(list(candidates.values())).reshape(-1, embeddings.dim))

    def nearest(target: Target) -> list[Neighbor]:
        if not target.vector.any():
            return []
        scores = (units @ unit(target.vector)).clip(-1, 1)
        own = target.entry and target.entry.key
        best = np.argsort(-scores, kind="stable")[: k + 1].tolist()
        return [Neighbor(keys[at], float(scores[at])) for at in best if keys[at] != own][:k]

    targets = [find_target(embeddings, query, missing, "queries") for query in queries]
    return [target and nearest(target) for target in targets]


def _rows(targets: Sequence[Target]) -> list[int]:
    return [entry.row for _, entry in targets if entry and entry.row is not None]


def _terms(query: AnalogyQuery) -> tuple[Sequence[Query], Sequence[Query]]:
    fields = {"expression": query} if isinstance(query, str) else query
    positive, negative = fields.get("positive") or (), fields.get("negative") or ()
    arguments.check(positive=positive, negative=negative)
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
