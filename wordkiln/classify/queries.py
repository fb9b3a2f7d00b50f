"""The labels of texts, from a classifier."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, overload

from pydantic import Field

from wordkiln.classify.results import (
    ExplainedPrediction,
    Label,
    NothingKnown,
    Prediction,
    WordWeight,
)
from wordkiln.core.queries.fields import Documents, K, example
from wordkiln.core.queries.request import Answerer, Part, Request, as_row, items
from wordkiln.jit.arrays import Floats
from wordkiln.text.streams import Text


class ClassifyRequest(Request):
    model_config = example(texts=["my card never came"], k=3)
    name = "classify"
    batch = "texts"

    texts: Documents
    k: K | None = None
    """The most labels for a text. Empty means one, or any number if the model is multi-label."""
    threshold: float | None = Field(None, ge=0, le=1)
    """Leave out less probable labels. Empty means 0, or 0.5 for a multi-label model with no k."""
    explain: bool = False
    """Give the words that counted most for each label."""

    def read(self, parts: Sequence[Part]) -> list[list[Any]]:
        replies = zip(items(parts, "results"), items(parts, "known"), strict=True)
        return [list(map(_read, found)) if known else NothingKnown() for found, known in replies]


class LabelsRequest(Request):
    name = "labels"
    verb = "GET"

    def read(self, parts: Sequence[Part]) -> list[Label]:
        return [as_row(Label, item) for item in items(parts, "data")]


class ClassifyQueries(Answerer):
    @overload
    def classify(
        self,
        texts: Sequence[Text],
        k: int | None = None,
        *,
        threshold: float | None = None,
        explain: Literal[False] = False,
    ) -> list[list[Prediction]]: ...

    @overload
    def classify(
        self,
        texts: Sequence[Text],
        k: int | None = None,
        *,
        threshold: float | None = None,
        explain: bool,
    ) -> list[list[Any]]: ...

    def classify(
        self,
        texts: Sequence[Text],
        k: int | None = None,
        *,
        threshold: float | None = None,
        explain: bool = False,
    ) -> list[list[Any]]:
        """For each text, its `k` likeliest labels whose probability reaches `threshold`.

        By default that is its best label, or from a multi-label model those that reach 0.5.
        A text in which nothing is known gets `NothingKnown`, an empty list. With `explain`, each
        prediction also has the `words` that counted most.

        >>> texts = ["a red wine", "a dry wine", "a hot tea", "a mint tea"]
        >>> drinks = wordkiln.train(texts, "classifier", labels=["bar", "bar", "cafe", "cafe"])
        >>> [[best], nothing] = drinks.classify(["iced tea", "zzz"], explain=True)
        >>> best.label, best.words[0].word, nothing
        ('cafe', 'tea', NothingKnown())
        """
        request = ClassifyRequest.of(texts=texts, k=k, threshold=threshold, explain=explain)
        answers: list[list[Any]] = self._answer(request)
        return answers

    def probabilities(self, texts: Sequence[Text]) -> Floats:
        """A matrix with a row for each text, and a column for each of `labels()`.

        A text in which nothing is known gets each label's share of the training rows.

        >>> texts = ["a red wine", "a dry wine", "a hot tea", "a mint tea"]
        >>> drinks = wordkiln.train(texts, "classifier", labels=["bar", "bar", "cafe", "cafe"])
        >>> drinks.probabilities(["zzz"])
        array([[0.5, 0.5]], dtype=float32)
        """
        return self._matrix(ClassifyRequest.of(texts=texts))

    def labels(self) -> list[Label]:
        """Each label, from the commonest, with its figures on the rows that were held out.

        >>> texts = ["a red wine", "a dry wine", "a hot tea", "a mint tea"]
        >>> drinks = wordkiln.train(texts, "classifier", labels=["bar", "bar", "cafe", "cafe"])
        >>> [(label.label, label.count) for label in drinks.labels()]
        [('bar', 2), ('cafe', 2)]
        """
        labels: list[Label] = self._answer(LabelsRequest.of())
        return labels


def _read(item: Mapping[str, Any]) -> Prediction | ExplainedPrediction:
    if "words" not in item:
        return as_row(Prediction, item)
    words = [as_row(WordWeight, word) for word in item["words"]]
    return as_row(ExplainedPrediction, {**item, "words": words})
