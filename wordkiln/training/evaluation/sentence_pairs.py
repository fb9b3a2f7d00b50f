"""How well a version's similarities agree with people's ratings of pairs of texts."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from wordkiln.core.context import JobContext, Progress
from wordkiln.core.kind import Kind
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.jit.arrays import Array
from wordkiln.training.evaluation.correlation import correlations
from wordkiln.training.evaluation.tables import Layout, Row, as_number, read_file
from wordkiln.vectors.queries.similarity import SimilarityRequest

_TEXT = "(sentence|sent|text|question|query|s|句子|文本|问题)"
_LAYOUT = Layout(
    "two texts and a rating",
    (
        f"{_TEXT}?a|{_TEXT}1|first|left|question|query",
        f"{_TEXT}?b|{_TEXT}2|second|right|answer|document|passage",
        "(gold|similarity|relatedness)?(score|label)|rating|sim|similarity|relatedness|"
        "relevance|(is)?duplicate|分数|得分|相似度|标签",
    ),
    accepts=lambda row: math.isfinite(as_number(row[2])),
    has_marks=False,
)
_BLOCK = 1024
# So that rounding cannot rank pairs that are equally alike, such as two that have the same words.
_DECIMALS = 6


def read(
    spec: EvaluationSpec, context: JobContext, own: ReadSpec
) -> Iterator[tuple[str, list[Row]]]:
    for name in spec.sentence_pairs:
        table = read_file(name, context, spec.encoding, _LAYOUT, "evaluation.sentence_pairs")
        yield name, table.rows


def score(
    model: Kind, name: str, questions: list[Row], spec: EvaluationSpec, context: JobContext
) -> dict[str, Any]:
    """Return the correlations. Every pair counts, so knowing fewer words gains nothing."""
    blocks, covered = [], 0
    for at in range(0, len(questions), _BLOCK):
        context.monitor.report(Progress("evaluating", at / len(questions)))
        rows = questions[at : at + _BLOCK]
        blocks.append(_cosines(model, [(first, second) for first, second, _ in rows]))
        # A text with no known word is not even like itself.
        doubtful = [text for row in np.flatnonzero(blocks[-1] == 0) for text in rows[row][:2]]
        known = _cosines(model, [(text, text) for text in doubtful]).reshape(-1, 2)
        covered += len(rows) - int((known == 0).any(axis=1).sum())
    if not covered:
        context.monitor.warn(f"{name} gave no score: every row has a text with no known word.")
    ratings = np.array([as_number(rating) for _, _, rating in questions])
    return correlations(ratings, np.concatenate(blocks).round(_DECIMALS)) | {
        "coverage": covered / len(questions),
        "covered": covered,
        "total": len(questions),
    }


def _cosines(model: Kind, pairs: list[tuple[str, str]]) -> Array:
    """Return the pairs' cosines, with 0 for a text that has no known word."""
    sides = [({"text": first}, {"text": second}) for first, second in pairs]
    scores = model.answer(SimilarityRequest.of(pairs=sides, missing="null"))
    return np.array([score or 0.0 for score in scores])
