"""Queries on a group of words: the odd one out, their coordinates, and the words that follow."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from wordkiln.core.queries.fields import (
    Batch,
    Document,
    K,
    Missing,
    OnMissing,
    TextOrTokens,
    Word,
    example,
)
from wordkiln.core.queries.limits import served_up_to
from wordkiln.core.queries.request import Answerer, Request
from wordkiln.words.results import NextWord, OddOneOut, Point

Axis = tuple[Sequence[str], Sequence[str]]
"""The words at an axis's low end, and those at its high end."""

_MAX_AXES = 64


class OddOneOutRequest(Request[OddOneOut]):
    """The word that is least similar to the others."""

    model_config = example(words=["king", "queen", "prince", "river"])
    name = "odd_one_out"
    reply_field = "scores"

    words: Batch[Word]
    missing: OnMissing = "error"


class ProjectRequest(Request[list[Point]]):
    """Coordinates for plotting words: on axes that you name, or else by PCA."""

    model_config = example(words=["king", "queen", "prince"], axes=[[["man"], ["woman"]]])
    name = "project"

    words: Batch[Word]
    axes: Annotated[Batch[tuple[Batch[Word], Batch[Word]]], served_up_to(_MAX_AXES)] | None = None
    """Each axis runs from the mean of its first list of words to the mean of its second."""
    dimensions: Annotated[int, Field(ge=1), served_up_to(_MAX_AXES)] = 2
    """Without axes, how many principal components to give."""
    missing: OnMissing = "error"


class NextWordsRequest(Request[list[NextWord]]):
    """The words most likely to follow a text (`nnlm`), or the items likeliest to join a basket."""

    model_config = example(text="the king of", k=3)
    name = "next_words"
    reply_field = "results"
    answered_by = "a model made by nnlm, or by word2vec on items"
    example_model = "wiki-nnlm"

    text: TextOrTokens
    k: K = 10


class GroupQueries(Answerer):
    def odd_one_out(self, words: Sequence[str], *, missing: Missing = "error") -> OddOneOut:
        """Return the word least like the others, and each word's cosine with their mean.

        >>> model.odd_one_out(["king", "queen", "river"]).word
        'river'
        """
        return self._answer(OddOneOutRequest.of(words=words, missing=missing))

    def project(
        self,
        words: Sequence[str],
        axes: Sequence[Axis] | None = None,
        *,
        dimensions: int = 2,
        missing: Missing = "error",
    ) -> list[Point]:
        """Return coordinates for plotting: on axes between two lists of words, or else by PCA.

        >>> king, queen = model.project(["king", "queen"], [(["man"], ["woman"])])
        >>> king.coordinates[0] < 0 < queen.coordinates[0]
        True
        """
        request = ProjectRequest.of(words=words, axes=axes, dimensions=dimensions, missing=missing)
        return self._answer(request)

    def next_words(self, text: Document, k: int = 10) -> list[NextWord]:
        """Return the words most likely to follow a text, from an `nnlm` model.

        A `word2vec` model of items gives those most likely to join a basket.

        >>> language = wordkiln.train(["the king rules"] * 500, "nnlm", params={"held_out": 0})
        >>> language.next_words("the king", k=1)[0].word
        'rules'
        """
        return self._answer(NextWordsRequest.of(text=text, k=k))
