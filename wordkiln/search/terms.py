"""Turning queries into weighted terms, with near spellings for the words that an index lacks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Ids
from wordkiln.jit.strings import END
from wordkiln.runtime.pacing import pause
from wordkiln.search.dense import Query
from wordkiln.search.kernels.queries import (
    COMMON,
    CONTENT,
    KEY,
    PAIR,
    ROLE,
    SEGMENT,
    weigh_queries,
)
from wordkiln.search.models import Models
from wordkiln.search.phrases import unquoted
from wordkiln.search.roles import WEIGHTS
from wordkiln.search.segments import Segments
from wordkiln.search.spelling import near_terms
from wordkiln.search.weighed import Weighed
from wordkiln.text.streams import Spans, as_block, as_tokens

MOST_CORRECTED = 8
"""Each correction scans the vocabulary, so only a query's first unknown words get any."""

# A document stands for this many of its most distinctive terms.
_LIKE_TERMS = 32

_Token = tuple[str, str, int, int]
"""A query's word, its term, how many documents have that term, and its role if any do."""


class Parsed(NamedTuple):
    weighed: Weighed
    corrected: list[Query]
    """The queries, each text followed by the likeliest spellings of its unknown words."""
    is_known: Array
    """For each query, whether the index has all of its words but the common ones."""


class TermParser:
    def __init__(self, segments: Segments, models: Models) -> None:
        self._segments, self._pipeline, self._roles = segments, models.pipeline, models.roles

    def parse(self, queries: Sequence[Query], by_role: bool, typos: bool, prefix: bool) -> Parsed:
        """Unless `by_role`, every term that a query has counts in full, as BM25 has it."""
        texts = [query if type(query) is str else "" for query in queries]
        if self._pipeline.spec.tokenizer == "whitespace":
            texts = [*map(unquoted, texts)]
        words = self._pipeline.words(as_block(texts))
        stems = Spans.of(self._pipeline.stems(words))
        found, corrected = self._segments.look_up(stems), [*queries]
        factors, is_known = np.ones(len(stems.starts), np.float32), np.ones(len(texts), bool)
        has_gaps = np.count_nonzero(found.frequencies) + len(texts) < len(factors)
        if has_gaps or prefix or int in map(type, queries) or any(map(_is_one_character, texts)):
            ends = np.flatnonzero(found.statistics[:, KEY] == END).tolist()
            columns = found.frequencies.tolist(), found.statistics[:, ROLE].tolist()
            tokens = [*zip(as_tokens(words), as_tokens(stems.source), *columns, strict=True)]
            terms: list[tuple[str, float]] = []
            for at, (start, end) in enumerate(zip([-1, *ends], ends, strict=False)):
                if isinstance(row := queries[at], int):
                    terms += [(term, 1) for term in self._top_terms(row)]
                elif own := tokens[start + 1 : end]:
                    more, spellings, is_known[at] = self._expand(texts[at], own, typos, prefix)
                    terms += more
                    corrected[at] = " ".join([texts[at], *spellings])
                terms.append(("", 1))
            found = self._segments.look_up_all(term for term, _ in terms)
            factors = np.array([factor for _, factor in terms], np.float32)
        bounds, numbers, rest, frequencies = weigh_queries(
            *found, self._segments.documents, factors, WEIGHTS, by_role
        )
        return Parsed(Weighed(bounds, numbers, *rest, frequencies), corrected, is_known)

    def runs(self, phrases: list[str]) -> list[Ids]:
        """Return the runs of terms in some phrases, or none if the index lacks any of the terms.

        A run has a row for each segment.
        """
        runs = [run for text in phrases for run in self._pipeline.runs(text)]
        found = [*map(self._segments.look_up_all, runs)]
        return [run.numbers for run in found] * all(run.frequencies.all() for run in found)

    def _expand(
        self, text: str, tokens: list[_Token], typos: bool, prefix: bool
    ) -> tuple[list[tuple[str, float]], list[str], bool]:
        """Return a text's terms and factors, each corrected word's spelling, and `is_known`."""
        found, spellings, left, is_known = [], [], MOST_CORRECTED, True
        unfinished = _last_word(text, tokens) if prefix or _is_one_character(text) else None
        for word, term, frequency, known_role in tokens:
            role = known_role if frequency else self._roles.of_term(term)
            is_known &= frequency > 0 or role > SEGMENT
            corrects = typos and not frequency and role == CONTENT and left > 0
            near = []
            if corrects or word == unfinished:
                pause()
                left, is_open = left - 1, word == unfinished
                near = near_terms(self._segments, word, (term, frequency), corrects, is_open)
            if frequency or not near:
                asked = WEIGHTS[role] * (role in (CONTENT, PAIR, COMMON))
                found.append((term, 1.0 if frequency else float(asked)))
            else:
                spellings.append(near[0].word)
                # What the best spelling lacks of a full match still counts as asked for.
                found += [(near[0].term, near[0].factor), (term, 1 - near.pop(0).factor)]
            found += [(other.term, -other.factor) for other in near]
        return found, spellings, is_known

    def _top_terms(self, row: int) -> list[str]:
        """Return a document's best terms by tf-idf, in order. Terms unique to it come last."""
        segment, own_row = self._segments.locate(row)
        own = segment.terms_in(np.array([own_row]))[0]
        numbers, places, counts = np.unique(
            own[segment.roles[own] <= SEGMENT], return_index=True, return_counts=True
        )
        terms = [*map(segment.vocabulary.word, numbers.tolist())]
        frequencies = self._segments.look_up_all(terms).frequencies
        merits = (1 + np.log(counts)) * np.log1p(self._segments.documents / frequencies)
        best = np.lexsort((places, -merits * (frequencies > 1)))[:_LIKE_TERMS]
        return [terms[at] for at in best[np.argsort(places[best])].tolist()]


def _last_word(text: str, tokens: list[_Token]) -> str | None:
    """Return the word that a text ends in, which may be unfinished."""
    ends = (word for word, *_ in tokens if text.lower().endswith(word.lower()))
    return min(ends, key=len, default=None)


def _is_one_character(text: str) -> bool:
    """Return whether a text is one Chinese character, which is also sought inside words."""
    return len(text) == 1 and "\u3400" <= text <= "\u9fff"
