"""The search for the best answers to many analogy questions at once."""

import numpy as np

from wordkiln.jit.arrays import Counts, Floats
from wordkiln.jit.decorators import kernel


@kernel
def improve_answers(
    cosines: Floats,
    candidates: Counts,
    questions: Counts,
    places: Counts,
    scores: Floats,
    answers: Counts,
) -> None:
    """Replace each question's answer and score wherever one of `candidates` does better.

    Question q is the words `questions[q]`, which cannot be its answer. Their cosines with the
    candidates are the rows `places[q]` of `cosines`. On a tie the earlier candidate stays.
    """
    for q in range(len(questions)):
        a, b, c = places[q, 0], places[q, 1], places[q, 2]
        best = scores[q]
        # Few blocks hold a better word, and this test for one has no branch, so it vectorises.
        any_better = np.False_
        for x in range(len(candidates)):
            any_better |= cosines[b, x] - cosines[a, x] + cosines[c, x] > best
        if not any_better:
            continue
        given = (questions[q, 0], questions[q, 1], questions[q, 2])
        for x in range(len(candidates)):
            score = cosines[b, x] - cosines[a, x] + cosines[c, x]
            if score > scores[q] and candidates[x] not in given:
                scores[q], answers[q] = score, candidates[x]
