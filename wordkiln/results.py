"""The named tuples that queries return. Each is also an attribute of `wordkiln`."""

from wordkiln.vectors.results import (
    Neighbor,
    NextWord,
    OddOneOut,
    Phrase,
    Point,
    Ranked,
    SparseRow,
    TextVector,
    VocabularyPage,
    Word,
    WordVector,
)

__all__ = [
    "Neighbor",
    "NextWord",
    "OddOneOut",
    "Phrase",
    "Point",
    "Ranked",
    "SparseRow",
    "TextVector",
    "VocabularyPage",
    "Word",
    "WordVector",
]
