"""The queries on a classifier."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Generic, Literal, Self, overload

from pydantic import Field

from wordkiln.classify.results import (
    ExplainedPrediction,
    Label,
    MapPoint,
    NothingKnown,
    Prediction,
    SuspectPage,
)
from wordkiln.core.queries.fields import Document, Documents, K, Offset, PageSize, example
from wordkiln.core.queries.request import Reply, Request, Result
from wordkiln.jit.arrays import Floats
from wordkiln.text.queries import VocabularyQueries
from wordkiln.vectors.queries.suggest import SuggestQueries

Predictions = list[list[ExplainedPrediction | Prediction]]
_KNOWN = Field(description="False for a text in which the model knows nothing. It has no labels.")


class ClassifyRequest(Request[Predictions]):
    """Each text's most likely labels. As npy, its probability of each of `/labels`."""

    model_config = example(texts=["my card never came"], k=3)
    name = "classify"
    batch = "texts"
    reply_field = "results"
    more_reply_fields: ClassVar[dict[str, Any]] = {"known": Annotated[list[bool], _KNOWN]}
    has_matrix = True
    answered_by = "a model made by classifier"
    example_model = "intents"

    texts: Documents
    k: K | None = None
    """The most labels for a text. Empty means one, or any number if the model is multi-label."""
    threshold: float | None = Field(None, ge=0, le=1)
    """Leave out less probable labels. Empty means 0, or 0.5 for a multi-label model with no k."""
    explain: bool = False
    """Give the words that counted most for each label."""

    def reply(self, result: Predictions) -> Reply:
        known = [not isinstance(found, NothingKnown) for found in result]
        return super().reply(result) | {"known": known}

    def read(self, reply: Reply) -> Predictions:
        texts = zip(super().read(reply), reply["known"], strict=True)
        return [found if known else NothingKnown() for found, known in texts]


class _Listing(Request[Result], Generic[Result]):
    verb = "GET"
    answered_by = ClassifyRequest.answered_by
    example_model = ClassifyRequest.example_model

    text: bool = True
    """Quote training rows. Without the admin key, none is quoted."""

    def without_rows(self) -> Self | None:
        return self.model_copy(update={"text": False})


class LabelsRequest(_Listing[list[Label]]):
    """Each label, most common first, with its held-out scores, its keywords and some examples."""

    name = "labels"


class MapRequest(_Listing[list[MapPoint]]):
    """A sample of the texts that `topics` read, placed in a plane with like ones together."""

    name = "map"


class MislabelledRequest(_Listing[SuspectPage]):
    """The training rows whose label may be wrong, likeliest first. It needs the admin key."""

    name = "mislabelled"

    offset: Offset = 0
    limit: PageSize = 100

    def without_rows(self) -> None:
        return None


class ClassifyQueries(SuggestQueries, VocabularyQueries):
    """The methods of a model of the kind `classifier`."""

    @overload
    def classify(
        self,
        texts: Sequence[Document],
        k: int | None = None,
        *,
        threshold: float | None = None,
        explain: Literal[False] = False,
    ) -> list[list[Prediction]]: ...

    @overload
    def classify(
        self,
        texts: Sequence[Document],
        k: int | None = None,
        *,
        threshold: float | None = None,
        explain: bool,
    ) -> list[list[Any]]: ...

    def classify(
        self,
        texts: Sequence[Document],
        k: int | None = None,
        *,
        threshold: float | None = None,
        explain: bool = False,
    ) -> list[list[Any]]:
        """Return, for each text, its `k` likeliest labels whose probability reaches `threshold`.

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
        return self._answer(request)

    def probabilities(self, texts: Sequence[Document]) -> Floats:
        """Return a matrix with a row for each text, and a column for each of `labels()`.

        A text in which nothing is known gets each label's share of the training rows.

        >>> texts = ["a red wine", "a dry wine", "a hot tea", "a mint tea"]
        >>> drinks = wordkiln.train(texts, "classifier", labels=["bar", "bar", "cafe", "cafe"])
        >>> drinks.probabilities(["zzz"])
        array([[0.5, 0.5]], dtype=float32)
        """
        return self._matrix(ClassifyRequest.of(texts=texts))

    def labels(self) -> list[Label]:
        """Return each label, most common first, with its held-out scores, keywords and examples.

        >>> texts = ["a red wine", "a dry wine", "a hot tea", "a mint tea"]
        >>> drinks = wordkiln.train(texts, "classifier", labels=["bar", "bar", "cafe", "cafe"])
        >>> [(label.label, label.count) for label in drinks.labels()]
        [('bar', 2), ('cafe', 2)]
        """
        return self._answer(LabelsRequest.of())

    def mislabelled(self, *, offset: int = 0, limit: int = 100) -> SuspectPage:
        """Return a page of the training rows whose label may be wrong, likeliest first.

        >>> texts = [f"{drink} {n}" for drink in ("red wine", "hot tea") for n in range(20)]
        >>> drinks = wordkiln.train(texts, "classifier", labels=["bar"] * 21 + ["cafe"] * 19)
        >>> [(row.text, row.predicted) for row in drinks.mislabelled().data]
        [('hot tea 0', 'cafe')]
        """
        return self._answer(MislabelledRequest.of(offset=offset, limit=limit))

    def map(self) -> list[MapPoint]:
        """Return a sample of the texts that `topics` read, each with its label and its place.

        >>> texts = [f"{drink} {n}" for drink in ("red wine", "hot tea") for n in range(20)]
        >>> sorted({point.label for point in wordkiln.train(texts, "topics").map()})
        ['hot tea', 'red wine']
        """
        return self._answer(MapRequest.of())
