"""The queries of every kind that has a vocabulary and a text pipeline."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from wordkiln.core.queries.fields import Document, Documents, Offset, PageSize, Word, example
from wordkiln.core.queries.request import Answerer, Request
from wordkiln.text.results import Phrase, PhrasePage, VocabularyPage

_PAGE = 10_000


class VocabularyRequest(Request[VocabularyPage]):
    """Words by falling count, with ties in alphabetical order.

    An import keeps its file's order, fine-tuning appends, and tf-idf has its columns' order.
    """

    name = "vocabulary"
    verb = "GET"

    prefix: Word = Field("", examples=["ki"])
    """List only the words that begin with this."""
    offset: Offset = 0
    limit: PageSize = 100


class TokenizeRequest(Request[list[list[str]]]):
    """The tokens of each text, as the version's pipeline makes them, with phrases joined."""

    model_config = example(texts=["The King of New York"])
    name = "tokenize"
    batch = "texts"

    texts: Documents


class PhrasesRequest(Request[PhrasePage]):
    """The phrases that the version learned, best first."""

    name = "phrases"
    verb = "GET"

    offset: Offset = 0
    limit: PageSize = 100


class VocabularyQueries(Answerer):
    def vocabulary(self, prefix: str = "", offset: int = 0, limit: int = 100) -> VocabularyPage:
        """Return a page of the words that begin with `prefix`, most frequent first, and their
        total.

        >>> [entry.word for entry in model.vocabulary("ki").data]
        ['king']
        """
        return self._answer(VocabularyRequest.of(prefix=prefix, offset=offset, limit=limit))

    def tokenize(self, texts: Sequence[Document]) -> list[list[str]]:
        """Return the tokens of each text, as the model's pipeline makes them.

        >>> model.tokenize(["The King, the river!"])
        [['the', 'king', 'the', 'river']]
        """
        return self._answer(TokenizeRequest.of(texts=texts))

    def phrases(self, offset: int = 0, limit: int = 100) -> list[Phrase]:
        """Return the phrases that `text.phrases` found, best first.

        >>> texts = [f"in{n} new york to{n}" for n in range(50)]
        >>> wordkiln.train(texts, "tfidf", text={"phrases": {}}).phrases()[0].phrase
        'new_york'
        """
        return self._answer(PhrasesRequest.of(offset=offset, limit=limit)).data

    def __iter__(self) -> Iterator[str]:
        """Yield the words of the vocabulary, in order."""
        return self._words("")

    def _words(self, prefix: str) -> Iterator[str]:
        offset = 0
        while page := self.vocabulary(prefix, offset, _PAGE).data:
            yield from (entry.word for entry in page)
            offset += _PAGE
