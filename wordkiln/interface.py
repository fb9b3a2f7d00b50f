"""The methods of a model, whether it is in this process or on a server."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from wordkiln.classify.queries import ClassifyQueries
from wordkiln.core.queries.versions import VersionQueries
from wordkiln.jit.arrays import Floats
from wordkiln.search.queries import SearchQueries
from wordkiln.tfidf.queries import TermQueries
from wordkiln.vectors.queries.texts import TextQueries
from wordkiln.words.queries.groups import GroupQueries
from wordkiln.words.queries.nearest import NearestQueries
from wordkiln.words.queries.vectors import WordQueries

_PAGE = 10_000


class Queries(
    WordQueries,
    NearestQueries,
    GroupQueries,
    TextQueries,
    TermQueries,
    ClassifyQueries,
    SearchQueries,
    VersionQueries,
):
    """A query that does not suit the model's kind raises InvalidInput."""

    @abstractmethod
    def info(self) -> dict[str, Any]:
        """The version's kind, settings and metrics, and the queries and exports that it has.

        >>> model.info()["kind"], model.info()["vocab_size"]
        ('words', 6)
        """

    def __len__(self) -> int:
        return int(self.info()["length"])

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, key: str | Sequence[str]) -> Floats:
        """A word's vector, or a matrix for a list of words."""
        is_word = isinstance(key, str) or not hasattr(key, "__iter__")
        return self.vector(key) if is_word else self.vectors(key)  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[str]:
        """The vocabulary, in order."""
        return self._words("")

    def _words(self, prefix: str) -> Iterator[str]:
        offset = 0
        while page := self.vocabulary(prefix, offset, _PAGE).data:
            yield from (entry.word for entry in page)
            offset += _PAGE
