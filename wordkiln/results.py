"""The named tuples that queries return. Each is also an attribute of `wordkiln`."""

from wordkiln.classifiers.results import (
    ExplainedPrediction,
    Label,
    NothingKnown,
    Prediction,
    WordWeight,
)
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
    "ExplainedPrediction",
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
