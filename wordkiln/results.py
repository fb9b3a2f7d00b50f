"""The named tuples that queries return. Each is also an attribute of `wordkiln`."""

from wordkiln.classify.results import (
    ExplainedPrediction,
    Label,
    NothingKnown,
    Prediction,
    WordWeight,
)
from wordkiln.search.results import Document, DocumentPage, Duplicates, DuplicatesPage, Hit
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
    "Document",
    "DocumentPage",
    "Duplicates",
    "DuplicatesPage",
    "ExplainedPrediction",
    "Hit",
    "Label",
    "Neighbor",
    "NextWord",
    "NothingKnown",
    "OddOneOut",
    "Phrase",
    "Point",
    "Prediction",
    "Ranked",
    "SparseRow",
    "TextVector",
    "VocabularyPage",
    "Word",
    "WordVector",
    "WordWeight",
]
