"""The two kinds of evaluation file: analogy questions and rated word pairs."""

import math
import re
from dataclasses import dataclass

from trainer.evaluation.tables import Layout, Row, read_table

_NUMBER = re.compile(r"[-+−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")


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
    headings = ["(word)?a|word1", "(word)?b|word2", "(word)?c|word3"]
    headings.append("(word)?d|word4|expected|answer|target")
    table = read_table(text, Layout("four words", headings, accepts=lambda row: True))
    return Analogies(table.rows, table.sections, table.skipped)


def read_pairs(text: str) -> RatedPairs:
    headings = ["(word)?a|(word|term|w)1", "(word)?b|(word|term|w)2"]
    headings.append("score|rating|sim|similarity|relatedness|humanmean|simlex999")
    layout = Layout("two words and a rating", headings, lambda row: math.isfinite(_rating(row[2])))
    table = read_table(text, layout)
    ratings = [_rating(rating) for _, _, rating in table.rows]
    return RatedPairs([row[:2] for row in table.rows], ratings, table.skipped)


def _rating(cell: str) -> float:
    """NaN unless the cell is a number. Ratings are small, so a comma is a decimal mark."""
    if len(cell) > 40 or not _NUMBER.fullmatch(cell):
        return math.nan
    return float(cell.replace(",", ".").replace("−", "-"))
