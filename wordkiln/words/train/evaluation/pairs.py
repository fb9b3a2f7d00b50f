"""How well cosines agree with people's ratings of word pairs."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from wordkiln.core.context import JobContext
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.training.evaluation.correlation import correlations
from wordkiln.training.evaluation.files import parse_files
from wordkiln.vectors.geometry import cosines
from wordkiln.words.model import Words
from wordkiln.words.train.evaluation.lexicon import Lexicon, file_score
from wordkiln.words.train.evaluation.questions import RatedPairs, read_pairs


def read(
    spec: EvaluationSpec, context: JobContext, own: ReadSpec
) -> Iterator[tuple[str, RatedPairs]]:
    return parse_files("pairs", read_pairs, spec, context)


def score(
    model: Words, name: str, questions: RatedPairs, spec: EvaluationSpec, context: JobContext
) -> dict[str, Any]:
    lexicon = Lexicon.of(model.embeddings, spec)
    figures = score_pairs(lexicon, questions)
    return file_score(figures, "pairs", name, questions.skipped, spec, context.monitor)


def score_pairs(lexicon: Lexicon, rated: RatedPairs) -> dict[str, Any]:
    """Return the correlations of ratings and cosines, over the pairs with two known words."""
    rows = lexicon.rows(rated.pairs)
    covered = (rows >= 0).all(axis=1)
    ratings = np.array(rated.ratings)[covered]
    first, second = rows[covered].T
    similarities = cosines(lexicon.vectors[first], lexicon.vectors[second])
    return correlations(ratings, similarities) | {
        "coverage": len(ratings) / len(rows),
        "covered": len(ratings),
        "total": len(rows),
    }
