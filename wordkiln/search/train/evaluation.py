"""How well an index finds the documents that were judged relevant, as trec_eval measures it."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from wordkiln.core.context import JobContext, Progress
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.errors import InvalidInput
from wordkiln.search.engine import Plan
from wordkiln.search.model import Index
from wordkiln.search.results import Hit, Mode
from wordkiln.search.train.judgments import Judged, read_judged
from wordkiln.storage.folder import digest

NDCG_DEPTH, DEPTH = 10, 100
FIGURES = ("ndcg", "recall", "mrr")

# `compare` needs each query's score, and they travel with the version's metrics.
_QUERIES_KEPT, _CHARS_KEPT = 5000, 300
_QUERIES_AT_ONCE = 128


def read(spec: EvaluationSpec, context: JobContext, own: ReadSpec) -> Iterator[tuple[str, Judged]]:
    assert spec.retrieval
    yield spec.retrieval.qrels, read_judged(spec.retrieval, context, spec.encoding)


def score(
    model: Index, name: str, questions: Judged, spec: EvaluationSpec, context: JobContext
) -> dict[str, Any]:
    """Return the scores of each mode. The default mode's are at the top, for a gate to read."""
    stored = model.segments.as_stored
    grades = {
        query: dict(zip(stored([*own]), own.values(), strict=True))
        for query, own in questions.grades.items()
    }
    questions = Judged(questions.texts, grades)
    _check_ids(model, name, questions, context)
    figures = {mode: _measure_all(model, mode, questions, context) for mode in model.modes}
    means = {
        mode: dict(zip(FIGURES, np.mean(rows, axis=0).tolist(), strict=True))
        for mode, rows in figures.items()
    }
    each = zip(questions.texts.items(), figures[model.modes[0]][:_QUERIES_KEPT], strict=False)
    sources = (context.sources[file] for file in spec.files)
    checksums = "".join(source.sha256 or digest(source.path).sha256 for source in sources)
    return {
        "sha256": hashlib.sha256(checksums.encode()).hexdigest(),
        **means[model.modes[0]],
        "mode": model.modes[0],
        "modes": means,
        "total": len(questions.texts),
        "by_query": {id_: [round(row[0], 4), _shortened(text)] for (id_, text), row in each},
    }


def measure(hits: Sequence[Hit], grades: Mapping[str, int]) -> tuple[float, float, float]:
    """Return nDCG@10, recall and reciprocal rank. As in trec_eval, the greater id wins a tie."""
    ranked = sorted(hits, key=lambda hit: (hit.score, hit.id), reverse=True)
    gains = [max(grades.get(hit.id, 0), 0) for hit in ranked]
    ideal = sorted((grade for grade in grades.values() if grade > 0), reverse=True)
    if not (ranks := np.flatnonzero(gains)).size:
        return 0.0, 0.0, 0.0
    return _dcg(gains) / _dcg(ideal), len(ranks) / len(ideal), 1 / float(ranks[0] + 1)


def _shortened(text: str) -> str:
    return text if len(text) <= _CHARS_KEPT else text[:_CHARS_KEPT] + "…"


def _dcg(gains: list[int]) -> float:
    top = np.array(gains[:NDCG_DEPTH], np.float64)
    return float(top @ (1 / np.log2(np.arange(len(top)) + 2)))


def _measure_all(
    model: Index, mode: Mode, questions: Judged, context: JobContext
) -> list[tuple[float, float, float]]:
    ids, rows = list(questions.texts), []
    for start in range(0, len(ids), _QUERIES_AT_ONCE):
        context.monitor.report(Progress(f"evaluating {mode}", start / len(ids)))
        some = ids[start : start + _QUERIES_AT_ONCE]
        found = model.engine.run(Plan([questions.texts[id_] for id_ in some], DEPTH, mode))
        rows += [
            measure(hits, questions.grades[id_]) for id_, hits in zip(some, found, strict=True)
        ]
    return rows


def _check_ids(model: Index, name: str, questions: Judged, context: JobContext) -> None:
    judged = (questions.grades[query].items() for query in questions.texts)
    relevant = list(dict.fromkeys(id_ for grades in judged for id_, grade in grades if grade > 0))
    rows = model.segments.find(relevant)
    if not (absent := [id_ for id_, row in zip(relevant, rows, strict=True) if row < 0]):
        return
    example = "".join(model.segments.ids(model.segments.live_rows[:1]))
    message = (
        f"{name}: {len(absent):,} of the {len(relevant):,} relevant documents are not in the "
        f"index, such as {absent[0]!r}; its ids look like {example!r}. "
        "Check that read.id_field names the ids that were judged."
    )
    if len(absent) == len(relevant):
        raise InvalidInput(message, param="evaluation.retrieval.qrels")
    context.monitor.warn(message)
