"""Comparing two indexes' scores on each judged query."""

from dataclasses import dataclass

from pydantic import StrictFloat, TypeAdapter, ValidationError

from wordkiln.core.metrics import Metrics, counterpart
from wordkiln.storage.checks import ArrayCheck

_BY_QUERY = TypeAdapter(dict[str, tuple[StrictFloat, str]])


@dataclass(frozen=True)
class QueryChange:
    id: str
    text: str
    before: float
    after: float
    change: float


@dataclass(frozen=True)
class QueryChanges:
    """nDCG@10 in each version's default mode, on one pair of files."""

    file: str
    improved: int
    worsened: int
    unchanged: int
    better: list[QueryChange]
    """The queries that gained most."""
    worse: list[QueryChange]


def check_query_scores(check: ArrayCheck, metrics: Metrics) -> None:
    """Check the scores by query in an untrusted version's metrics."""
    for score in metrics.get("evaluation", {}).values():
        try:
            _BY_QUERY.validate_python(score.get("by_query", {}))
        except ValidationError:
            check.require(False, "by_query", "must give each query its score and its text")


def query_changes(before: Metrics, after: Metrics, limit: int) -> list[QueryChanges]:
    """Return one entry for each set of judged queries on which both versions have been scored."""
    found = []
    for file, score in after.get("evaluation", {}).items():
        earlier = (counterpart(score, before) or {}).get("by_query", {})
        changes = [
            QueryChange(id_, text, earlier[id_][0], ndcg, round(ndcg - earlier[id_][0], 4))
            for id_, (ndcg, text) in score.get("by_query", {}).items()
            if id_ in earlier
        ]
        changes.sort(key=lambda query: -abs(query.change))
        better = [query for query in changes if query.change > 0]
        worse = [query for query in changes if query.change < 0]
        if changes:
            counts = len(better), len(worse), len(changes) - len(better) - len(worse)
            found.append(QueryChanges(file, *counts, better[:limit], worse[:limit]))
    return found
