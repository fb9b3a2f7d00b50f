"""The two kinds of evaluation file: analogy questions and rated word pairs."""

import math
import unicodedata
from dataclasses import dataclass

from wordkiln.training.evaluation.tables import Layout, Row, read_table

_ANALOGY_HEADINGS = (
    "(word)?a|word1",
    "(word)?b|word2",
    "(word)?c|word3",
    "(word)?d|word4|expected|answer|target",
)
_PAIR_HEADINGS = (
    "(word)?a|(word|term|w)1",
    "(word)?b|(word|term|w)2",
    "score|rating|sim|similarity|relatedness|humanmean|simlex999",
)


@dataclass(frozen=True)
class Analogies:
    questions: list[Row]
    """`a b c d`: a is to b as c is to d."""
    sections: list[str]
    skipped: list[int]


@dataclass(frozen=True)
class RatedPairs:
    pairs: list[Row]
    ratings: list[float]
    skipped: list[int]


def read_analogies(text: str) -> Analogies:
    table = read_table(text, Layout("four words", _ANALOGY_HEADINGS, accepts=lambda row: True))
    return Analogies(table.rows, table.sections, table.skipped)


def read_pairs(text: str) -> RatedPairs:
    table = read_table(text, Layout("two words and a rating", _PAIR_HEADINGS, accepts=_is_rated))
    ratings = [_rating(rating) for _, _, rating in table.rows]
    return RatedPairs([row[:2] for row in table.rows], ratings, table.skipped)


def _is_rated(row: Row) -> bool:
    return math.isfinite(_rating(row[2]))


def _rating(cell: str) -> float:
    """NaN unless the cell is a number. Ratings are small, so a comma is a decimal mark."""
    plain = unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-")
    try:
        return float(plain)
    except ValueError:
        return math.nan
