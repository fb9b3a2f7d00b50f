"""The two kinds of evaluation file: analogy questions and rated word pairs."""

import math
from dataclasses import dataclass

from wordkiln.training.evaluation.tables import Layout, Row, as_number, read_table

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
    unused: list[str]
    """The headings of the columns that were not read."""


@dataclass(frozen=True)
class RatedPairs:
    pairs: list[Row]
    ratings: list[float]
    skipped: list[int]


def read_analogies(text: str) -> Analogies:
    table = read_table(text, Layout("four words", _ANALOGY_HEADINGS, accepts=lambda row: True))
    return Analogies(table.rows, table.sections, table.skipped, table.unused)


def read_pairs(text: str) -> RatedPairs:
    table = read_table(text, Layout("two words and a rating", _PAIR_HEADINGS, accepts=_is_rated))
    ratings = [as_number(rating) for _, _, rating in table.rows]
    return RatedPairs([row[:2] for row in table.rows], ratings, table.skipped)


def _is_rated(row: Row) -> bool:
    return math.isfinite(as_number(row[2]))
