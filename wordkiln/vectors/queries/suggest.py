"""The query for the texts that are most worth labelling."""

from collections.abc import Sequence

from wordkiln.core.queries.fields import Document, Documents, K, example
from wordkiln.core.queries.request import Answerer, Request
from wordkiln.vectors.results import Suggestion


class SuggestRequest(Request[list[Suggestion]]):
    """The texts most worth labelling: ones that cover the rest, or a classifier's doubts."""

    model_config = example(texts=["the king", "the queen", "a river"], k=2)
    name = "suggest"
    reply_field = "results"
    answered_by = "a classifier, an encoder or word vectors"

    texts: Documents
    k: K = 100


class SuggestQueries(Answerer):
    def suggest(self, texts: Sequence[Document], k: int = 100) -> list[Suggestion]:
        """Return the places of up to `k` texts to label, each with the share that it stands for.

        They cover the texts. A classifier that has labelled rows favours those it is unsure of.

        >>> [index for index, _ in model.suggest(["king", "queen", "a king", "a river"], 2)]
        [0, 3]
        """
        return self._answer(SuggestRequest.of(texts=texts, k=k))
