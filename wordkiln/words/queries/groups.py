"""Queries on a group of words: which does not belong, and where each lies on a few axes."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from wordkiln.core.queries.fields import Batch, OnMissing, Word, example
from wordkiln.core.queries.limits import served_up_to
from wordkiln.core.queries.request import Answerer, Part, Request, as_row, items
from wordkiln.vectors.results import Axis, Missing, OddOneOut, Point

_MAX_AXES = 64


class OddOneOutRequest(Request):
    model_config = example(words=["king", "queen", "prince", "river"])
    name = "odd_one_out"

    words: Batch[Word]
    missing: OnMissing = "error"

    def read(self, parts: Sequence[Part]) -> OddOneOut:
        return as_row(OddOneOut, parts[0].reply)


class ProjectRequest(Request):
    model_config = example(words=["king", "queen", "prince"], axes=[[["man"], ["woman"]]])
    name = "project"

    words: Batch[Word]
    axes: Annotated[Batch[tuple[Batch[Word], Batch[Word]]], served_up_to(_MAX_AXES)] | None = None
    """Each axis runs from the mean of its first list of words to the mean of its second."""
    dimensions: Annotated[int, Field(ge=1), served_up_to(_MAX_AXES)] = 2
    """Without axes, how many principal components to give."""
    missing: OnMissing = "error"

    def read(self, parts: Sequence[Part]) -> list[Point]:
        return [as_row(Point, item) for item in items(parts, "data")]


class GroupQueries(Answerer):
    def odd_one_out(self, words: Sequence[str], *, missing: Missing = "error") -> OddOneOut:
        """The word that goes least with the others, and each word's cosine with their mean.

        >>> model.odd_one_out(["king", "queen", "river"]).word
        'river'
        """
        odd: OddOneOut = self._answer(OddOneOutRequest.of(words=words, missing=missing))
        return odd

    def project(
        self,
        words: Sequence[str],
        axes: Sequence[Axis] | None = None,
        *,
        dimensions: int = 2,
        missing: Missing = "error",
    ) -> list[Point]:
        """Coordinates for plotting words: on axes between two lists of words, or else by PCA.

        >>> king, queen = model.project(["king", "queen"], [(["man"], ["woman"])])
        >>> king.coordinates[0] < 0 < queen.coordinates[0]
        True
        """
        request = ProjectRequest.of(words=words, axes=axes, dimensions=dimensions, missing=missing)
        points: list[Point] = self._answer(request)
        return points
