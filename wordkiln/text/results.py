"""The results of queries on a vocabulary and a text pipeline."""

from typing import NamedTuple

__all__ = ["Phrase", "VocabularyPage", "Word"]


class Word(NamedTuple):
    word: str
    index: int  # type: ignore[assignment]
    count: int | None  # type: ignore[assignment]


class VocabularyPage(NamedTuple):
    total: int
    """The number of words that have the prefix."""
    data: list[Word]


class Phrase(NamedTuple):
    phrase: str
    score: float
    count: int  # type: ignore[assignment]


class PhrasePage(NamedTuple):
    total: int
    data: list[Phrase]
