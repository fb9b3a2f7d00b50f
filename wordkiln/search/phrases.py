"""Finding the documents that have a query's quoted phrases."""

import re

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.runtime.pacing import paced
from wordkiln.search.kernels.phrases import passages_with, raise_marks
from wordkiln.search.kernels.signals import BM25
from wordkiln.search.segments import Segments
from wordkiln.search.weighed import Weighed

_QUOTED = re.compile(r'["“”„＂]([^"“”„＂]+)["“”＂]|「([^「」]+)」|«([^«»]+)»')
_CHINESE_WORD = re.compile(r"\s*([\u3400-\u9fff]{2,8})\s*")
_MOST_PHRASES, _MOST_TERMS = 8, 8
# A term that is this many times commoner than the rarest costs more to mark than it rules out.
_COMMONER = 50
_MANY, _TRIED = 200, 30
_ROWS_AT_ONCE = 4096


def quoted_in(text: str, is_hybrid: bool) -> list[str]:
    """Return a query's phrases. A quotation mark with no partner is only punctuation.

    To the hybrid mode, a query that could be one Chinese word is a phrase too.
    """
    if is_hybrid and (word := _CHINESE_WORD.fullmatch(text)):
        return [word[1]]
    return ["".join(groups) for groups in _QUOTED.findall(text)[:_MOST_PHRASES]]


def unquoted(text: str) -> str:
    """Return a query without its phrases' marks, which would else stick to its words."""
    return _QUOTED.sub(r" \1\2\3 ", text)


def phrase_passages(segments: Segments, runs: list[Ids], rows: Array) -> Counts:
    """Return a passage of each document that has all of the runs, and -1 for the other rows."""
    found = np.full(len(rows), -1)
    for view in segments.views:
        left = np.flatnonzero((rows >= view.first) & (rows < view.end))
        for run in runs:
            for some in paced(len(left), _ROWS_AT_ONCE):
                own = rows[left[some]].astype(np.int64) - view.first
                found[left[some]] = passages_with(view.words, run[view.number], own)
            left = left[found[left] >= 0]
    return found


def best_with_phrases(
    segments: Segments, runs: list[Ids], query: Weighed, k: int, allowed: Array | None
) -> tuple[Array, Array]:
    """Return the BM25 scores and the rows of a query's best k documents that have the runs."""
    mask = _with_terms(segments, np.concatenate(runs, axis=1))
    if allowed is not None:
        mask &= allowed
    rows = np.flatnonzero(mask)
    if len(rows) > _MANY * k:  # A phrase of common words is often among BM25's very best.
        [scores], [best] = query.best(segments, _TRIED * k, mask)
        if len(found := np.flatnonzero(phrase_passages(segments, runs, best) >= 0)) >= k:
            return scores[found[:k]], best[found[:k]]
    rows = rows[phrase_passages(segments, runs, rows) >= 0]
    rare = np.zeros(len(query.roles), bool)
    scores = query.signals(segments, rare, rows[None].astype(np.int32))[BM25, 0]
    order = np.argsort(-scores, kind="stable")[:k]
    return scores[order], rows[order]


def _with_terms(segments: Segments, terms: Ids) -> Array:
    """Return a mask of the documents that have some terms, and perhaps of a few more."""
    mask = np.zeros(segments.size, bool)
    for view, own in zip(segments.views, terms.tolist(), strict=True):
        if min(own) < 0:
            continue
        marks = mask[view.first : view.end].view(np.uint8)
        frequency = view.segment.frequencies.__getitem__
        rarest = sorted({*own}, key=frequency)[:_MOST_TERMS]
        rarest = [term for term in rarest if frequency(term) <= _COMMONER * frequency(rarest[0])]
        for level, term in enumerate(rarest):
            raise_marks(view.segment.postings, term, level, marks)
        np.equal(marks, len(rarest), out=marks.view(bool))
        if view.alive is not None:
            marks &= view.alive
    return mask
