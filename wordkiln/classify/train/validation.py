"""Calibrating a classifier on its held-out rows, reporting on them, and checking every row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln.classify.familiarity import discount
from wordkiln.classify.results import Suspect
from wordkiln.classify.rows import DISCOVERED, FIRST
from wordkiln.classify.scorer import Calibration
from wordkiln.classify.train.calibration import MOST_SCORES, calibrate
from wordkiln.classify.train.examples import Rows, Targets
from wordkiln.classify.train.familiarity import BY_WORDS, fit_familiarity, known_shares, sharpening
from wordkiln.classify.train.fitting import ALONE_STEP, Fitted
from wordkiln.classify.train.kernels.svm import Inputs
from wordkiln.classify.train.report import Scored, report
from wordkiln.classify.train.suspects import Misled, as_suspects, misled
from wordkiln.jit.arrays import Array, Counts, Floats

Probabilities = Callable[[Any], Floats]
"""Gives the probabilities of the held-out rows at some places among them."""

_FEWEST_JUDGED, _SPARE = 20, 20


@dataclass(frozen=True)
class FirstStage:
    """The linear model's out-of-fold scores, and what makes probabilities of them."""

    scores: Floats
    calibration: Calibration
    measures: list[Array]
    familiarity: Floats | None

    def probabilities(self, some: Any = slice(None)) -> Floats:
        own = [each[some] for each in self.measures]
        return discount(self.calibration.probabilities(self.scores[some]), own, self.familiarity)


class Validator:
    def __init__(
        self, rows: Rows, targets: Targets, folds: list[Counts], multi_label: bool, quote: bool
    ) -> None:
        self._rows, self._targets = rows, targets
        self._multi_label, self._quote = multi_label, quote
        self._folds, self._held = len(folds), np.concatenate([np.empty(0, np.int64), *folds])
        self._step = MOST_SCORES // len(targets.names)

    def calibrate(self, scores: Floats, inputs: Inputs) -> FirstStage:
        calibration = self._calibration(scores, self._held)
        if self._multi_label:  # A sigmoid is low by itself where its label does not fit.
            return FirstStage(scores, calibration, [], None)
        measures = [scores.max(axis=1), known_shares(inputs, self._held)]
        weights = fit_familiarity(measures, BY_WORDS)
        factor = sharpening(calibration.odds(scores), measures, weights)
        sharper = calibration._replace(
            slope=factor * calibration.slope, shifts=factor * calibration.shifts
        )
        return FirstStage(scores, sharper, measures, weights)

    def report(self, probabilities: Probabilities) -> dict[str, Any]:
        """Return the report, which is empty if no row is held out.

        Rows that come later are often chosen for being hard. So the figures of the whole stay on
        the kind of rows that they were first measured on, and `all_rows` has those of all.
        """
        if not len(self._held):
            return {}
        whole = self._report(probabilities, np.arange(len(self._held))) | {"folds": self._folds}
        kinds = np.array(self._rows.kinds)[self._held]
        judged, fewest = np.flatnonzero(kinds == FIRST), _FEWEST_JUDGED * (DISCOVERED in kinds)
        if not fewest < len(judged) < len(kinds):
            return whole
        own = self._report(probabilities, judged)
        own["all_rows"] = {name: whole[name] for name in ("accuracy", "f1", "total")}
        return own | {
            name: whole[name] for name in ("folds", "labels", "confused", "confused_total")
        }

    def suspects(self, fitted: Fitted, report: dict[str, Any]) -> list[Suspect]:
        """Check every row by its scores without its own part in them, or else the held-out rows.

        Those scores are estimates. So few more rows are listed than the report's mistakes imply.
        """
        alone, rows, scores = fitted.alone_scores, self._held, fitted.held_scores
        if alone is not None:
            rows, scores = np.arange(len(alone)), alone
        scale = np.float32(1 if alone is None else ALONE_STEP)
        some = slice(None, None, 1 + 8 * scores.size // MOST_SCORES)
        calibration = self._calibration(scale * scores[some], rows[some])
        found: list[Misled] = []
        for start in range(0, len(rows), self._step):
            some = slice(start, start + self._step)
            probabilities = calibration.probabilities(scale * scores[some])
            found += misled(rows[some], probabilities, self._targets, self._multi_label)
        most = _SPARE + int((1 - report.get("all_rows", report)["accuracy"]) * len(rows) * 1.1)
        return as_suspects(sorted(found)[:most], self._rows, self._targets, self._quote)

    def _calibration(self, scores: Floats, rows: Counts) -> Calibration:
        some, targets = slice(None, None, 1 + scores.size // MOST_SCORES), self._targets
        return calibrate(
            scores[some].copy(), targets.matrix(rows[some]), targets.shares, self._multi_label
        )

    def _report(self, probabilities: Probabilities, places: Counts) -> dict[str, Any]:
        def scored() -> Iterator[Scored]:
            for start in range(0, len(places), self._step):
                some = places[start : start + self._step]
                yield self._held[some], probabilities(some), np.ones(len(some), bool)

        return report(scored(), self._targets, self._multi_label)
