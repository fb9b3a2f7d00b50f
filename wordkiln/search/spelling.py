"""An index's words that are near a query's word: a typo away from it, or its completions."""

from collections.abc import Iterator
from math import log
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Counts
from wordkiln.search.kernels.queries import EXACT, PAIR
from wordkiln.search.kernels.spelling import LONGEST, near_strings
from wordkiln.search.segment import LiveSegment, Segment
from wordkiln.search.segments import Segments
from wordkiln.text.streams import as_bytes
from wordkiln.text.terms import search_fold

ONE_EDIT, TWO_EDITS = 4, 8
"""The fewest letters of a word that may have one typo, and of one that may have two."""

# The factor of a completion, of one edit and of two. All but the likeliest word get a part of it.
_FACTORS, _OTHERS = (0.7, 0.8, 0.6), 0.5
_MOST_TYPOS, _MOST_COMPLETIONS = 4, 50
# A completion is likelier than a typo only while the word is being typed.
_RANKS = {True: np.array([0, 1, 2]), False: np.array([1.5, 1, 2])}


class Near(NamedTuple):
    word: str
    term: str
    factor: float
    """What its idf is scaled by."""


def near_terms(
    segments: Segments, word: str, own: tuple[str, int], corrects: bool, is_open: bool
) -> list[Near]:
    """Return the likeliest other terms for a word, best first. `own` is its term and frequency.

    A word that `is_open` is being typed, and so is completed whatever its length.
    """
    has_typos = corrects and word.isalpha() and len(word) >= ONE_EDIT
    if len(word) > LONGEST or not (has_typos or is_open):
        return []
    edits, ranks = has_typos * (1 + (len(word) >= TWO_EDITS)), _RANKS[is_open].tolist()
    most, found = _MOST_COMPLETIONS if is_open else _MOST_TYPOS, dict[str, tuple[int, str]]()
    for live in segments.live:
        for term, cost, spelled in _candidates(live, word, edits, is_open, 2 * most):
            if term != own[0] and (term not in found or ranks[cost] < ranks[found[term][0]]):
                found[term] = cost, spelled
    counted = zip(found, segments.look_up_all(found).frequencies.tolist(), strict=True)
    best = sorted((ranks[found[term][0]], -count, term) for term, count in counted if count)[:most]
    if not best:
        return []

    def idf(frequency: int) -> float:
        return log((segments.documents + 1) / (frequency + 0.5))

    # No guess may count for more than the word itself, or than the likeliest guess.
    highest, near = idf(own[1] or -best[0][1]), list[Near]()
    for _, count, term in best:
        cost, spelled = found[term]
        share = _OTHERS if own[1] or (near and not is_open) else 1
        near.append(Near(spelled, term, _FACTORS[cost] * min(highest / idf(-count), 1) * share))
    return near


def _candidates(
    live: LiveSegment, word: str, edits: int, is_open: bool, most: int
) -> Iterator[tuple[str, int, str]]:
    """Yield a segment's likeliest terms, each with its edits and a word that has it."""
    segment = live.segment
    words, costs = near_strings(*segment.sketched_words, as_bytes(word), edits, True)
    terms = segment.word_terms[words]
    if is_open:
        more = _open_terms(segment, word)
        terms, costs = np.append(terms, more), np.append(costs, np.zeros(len(more), int))
    if not len(terms):
        return
    order = np.lexsort((-segment.frequencies[terms], _RANKS[is_open][costs]))
    order = order[np.sort(np.unique(terms[order], return_index=True)[1])]
    order = order[segment.roles[terms[order]] != EXACT][:most]
    spellings = iter(segment.store.words.select(words[order[order < len(words)]]))
    for at, number, cost in zip(order, terms[order].tolist(), costs[order].tolist(), strict=True):
        term = segment.vocabulary.word(number)
        yield term, cost, next(spellings) if at < len(words) else term


def _open_terms(segment: Segment, word: str) -> Counts:
    """Return the terms that start with a folded word. A Chinese character may be in a pair."""
    code = as_bytes(search_fold(word))
    found = near_strings(*segment.sketched_terms, code, 0, True)[0]
    if len(word) > 1 or word.isascii() or not len(pairs := np.flatnonzero(segment.roles == PAIR)):
        return found
    text, bounds = segment.vocabulary.text, segment.vocabulary.bounds
    first, second = (
        (text.take(at[:, None] + np.arange(len(code)), mode="clip") == code).all(axis=1)
        for at in (bounds[pairs] + 1, bounds[pairs + 1] - len(code))
    )
    return np.compress(first | second, pairs)
