"""The part of a model that an evaluation sees, matched to a file's words as gensim matches it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np

from wordkiln.core.context import Monitor
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.jit.arrays import Counts, Floats
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.geometry import unit_rows


def _as_written(word: str) -> Iterable[str]:
    return (word,)


class Lexicon:
    """The first `top_words` words. Among words that differ only in case, the first stands for all.

    Subwords give no vector here, so that the scores of all algorithms mean the same.
    """

    def __init__(
        self,
        words: Sequence[str],
        vectors: Floats,
        *,
        top_words: int | None = None,
        ignore_case: bool = True,
        spellings: Callable[[str], Iterable[str]] = _as_written,
    ) -> None:
        self.vectors = vectors[:top_words]
        self._fold: Callable[[str], str] = str.upper if ignore_case else str
        self._spellings = spellings if ignore_case else _as_written
        self._rows: dict[str, int] = {}
        folded = map(self._fold, words[:top_words])
        self.leaders: Counts = np.array(
            [self._rows.setdefault(word, row) for row, word in enumerate(folded)], np.int64
        )
        """For each row, the first row whose word differs from its word only in case."""

    @classmethod
    def of(cls, embeddings: Embeddings, spec: EvaluationSpec) -> Self:
        return cls(
            embeddings.vocabulary.words(),
            embeddings.vectors,
            top_words=spec.top_words,
            ignore_case=spec.ignore_case,
            spellings=embeddings.pipeline.spellings,
        )

    def rows(self, groups: Sequence[Sequence[str]]) -> Counts:
        """The row of each word of each group, or -1 for a word with no vector or one of zeros."""
        found = {word: self._row(word) for word in {word for group in groups for word in group}}
        return np.array([[found[word] for word in group] for group in groups], np.int64)

    def units(self, rows: Counts | slice) -> Floats:
        return unit_rows(self.vectors[rows])

    def _row(self, word: str) -> int:
        for spelling in self._spellings(word):
            row = self._rows.get(self._fold(spelling))
            if row is not None and self.vectors[row].any():
                return row
        return -1


def file_score(
    figures: dict[str, Any],
    task: str,
    name: str,
    skipped: list[int],
    spec: EvaluationSpec,
    monitor: Monitor,
) -> dict[str, Any]:
    """A file's figures with the settings that they depend on. Warns of what was not scored."""
    if skipped:
        monitor.warn(
            f"{name}: skipped {len(skipped):,} line(s) that do not hold {task}; the first is "
            f"line {skipped[0]}."
        )
    if not figures["covered"]:
        monitor.warn(f"{name} gave no score: every row has a word that is unknown.")
    return figures | {"top_words": spec.top_words, "ignore_case": spec.ignore_case}
