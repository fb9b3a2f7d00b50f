"""Accuracy on "a is to b as c is to d", answered by 3CosAdd."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from wordkiln.core.context import JobContext, Monitor, Progress
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.jit.arrays import Array, Counts
from wordkiln.training.evaluation.files import parse_files
from wordkiln.words.model import Words
from wordkiln.words.train.evaluation.lexicon import Lexicon, file_score
from wordkiln.words.train.evaluation.questions import Analogies, read_analogies
from wordkiln.words.train.kernels.analogies import improve_answers

# The cosines of a thousand question words with this many candidates fit in a core's cache.
_CANDIDATES_AT_ONCE = 256


def read(
    spec: EvaluationSpec, context: JobContext, own: ReadSpec
) -> Iterator[tuple[str, Analogies]]:
    return parse_files("analogies", read_analogies, spec, context)


def score(
    model: Words, name: str, questions: Analogies, spec: EvaluationSpec, context: JobContext
) -> dict[str, Any]:
    lexicon = Lexicon.of(model.embeddings, spec)
    if questions.unused and set(questions.sections) == {"all"}:
        context.monitor.warn(
            f"{name}: the columns {', '.join(questions.unused)} were not read. For a score for "
            "each value of one, name it section."
        )
    figures = score_analogies(lexicon, questions, context.monitor)
    return file_score(figures, "analogies", name, questions.skipped, spec, context.monitor)


def score_analogies(
    lexicon: Lexicon, analogies: Analogies, monitor: Monitor | None = None
) -> dict[str, Any]:
    """Return the accuracy on questions whose four words are known, overall and by section."""
    rows = lexicon.rows(analogies.questions)
    covered = rows.min(axis=1) >= 0
    correct = np.zeros(len(rows), bool)
    correct[covered] = _answer(lexicon, rows[covered, :3], monitor or Monitor()) == rows[covered, 3]

    members: dict[str, list[int]] = {}
    for question, section in enumerate(analogies.sections):
        members.setdefault(section, []).append(question)
    sections = {name: _tally(covered[chosen], correct[chosen]) for name, chosen in members.items()}
    return _tally(covered, correct) | {"sections": sections}


def _answer(lexicon: Lexicon, questions: Counts, monitor: Monitor) -> Counts:
    """For each row (a, b, c), return the other x that maximises cos(x,b) - cos(x,a) + cos(x,c).

    Questions share their words, so each word's cosines are computed once, not once a question.
    """
    used, places = np.unique(questions, return_inverse=True)
    used_units = lexicon.units(used)
    scores = np.full(len(questions), -np.inf, np.float32)
    answers = np.full(len(questions), -1, np.int64)
    for start in range(0, len(lexicon.vectors), _CANDIDATES_AT_ONCE):
        block = slice(start, start + _CANDIDATES_AT_ONCE)
        units = lexicon.units(block)
        usable = units.any(axis=1)
        cosines = used_units @ units[usable].T
        improve_answers(cosines, lexicon.leaders[block][usable], questions, places, scores, answers)
        monitor.report(Progress("evaluating", start / len(lexicon.vectors)))
    return answers


def _tally(covered: Array, correct: Array) -> dict[str, Any]:
    known, right = int(covered.sum()), int(correct.sum())
    return {
        "accuracy": right / known if known else None,
        "correct": right,
        "coverage": known / len(covered),
        "covered": known,
        "total": len(covered),
    }
