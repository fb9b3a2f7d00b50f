"""Turning queries into weighted terms, with near spellings for the words that an index lacks."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Counts, Ids, read_only
from wordkiln.jit.strings import ABSENT, END
from wordkiln.runtime.pacing import pause
from wordkiln.search.dense import Query
from wordkiln.search.documents import DocumentStore
from wordkiln.search.kernels.queries import COMMON, CONTENT, PAIR, SEGMENT, Queries, weigh_queries
from wordkiln.search.phrases import unquoted
from wordkiln.search.roles import WEIGHTS, common_terms, roles_by_spelling, term_roles
from wordkiln.search.spelling import Speller
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import Spans, as_block, as_tokens
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.text.word_finder import WordFinder

MOST_CORRECTED = 8
"""Each correction scans the vocabulary, so only a query's first unknown words get any."""

# A document stands for this many of its most distinctive terms.
_LIKE_TERMS = 32


class Parsed(NamedTuple):
    weighed: Queries
    corrected: list[Query]
    """The queries, each text followed by the likeliest spellings of its unknown words."""


class TermParser:
    def __init__(
        self, store: DocumentStore, pipeline: TextPipeline, vocabulary: Vocabulary, word_terms: Ids
    ) -> None:
        self.roles = term_roles(pipeline, vocabulary)
        self._store, self._pipeline, self._word_terms = store, pipeline, word_terms
        self._starts = read_only(store.arrays["postings_starts"])
        self._finder = WordFinder(vocabulary)
        self._frequencies: Counts = store.arrays["vocab_document_frequencies"]
        self._speller = Speller(store, vocabulary, word_terms, self.roles)

    def parse(self, queries: Sequence[Query], by_role: bool, typos: bool, prefix: bool) -> Parsed:
        """Unless `by_role`, every term that a query has counts in full, as BM25 has it."""
        texts = [query if type(query) is str else "" for query in queries]
        if self._pipeline.spec.tokenizer == "whitespace":
            texts = [*map(unquoted, texts)]
        words = self._pipeline.words(as_block(texts))
        stems = Spans.of(self._pipeline.stems(words))
        terms, corrected = self._finder.in_spans(stems), [*queries]
        factors = np.ones(len(terms), np.float32)
        has_gaps = terms.min(initial=END) == ABSENT or int in map(type, queries)
        if has_gaps or prefix or any(map(_is_one_character, texts)):
            ends = np.flatnonzero(terms == END).tolist()
            tokens = as_tokens(words), as_tokens(stems.source), terms.tolist()
            found: list[tuple[int, float]] = []
            for at, (start, end) in enumerate(zip([-1, *ends], ends, strict=False)):
                own = [*zip(*(each[start + 1 : end] for each in tokens), strict=True)]
                if isinstance(row := queries[at], int):
                    found += [(term, 1) for term in self._top_terms(row).tolist()]
                elif own:
                    more, spellings = self._expand(texts[at], own, typos, prefix)
                    found += more
                    corrected[at] = " ".join([texts[at], *spellings])
                found.append((END, 1))
            terms = np.array([term for term, _ in found], np.int32)
            factors = np.array([factor for _, factor in found], np.float32)
        index = self._starts, len(self._store)
        return Parsed(
            weigh_queries(*index, terms, factors, self.roles, WEIGHTS, by_role), corrected
        )

    def runs(self, phrases: list[str]) -> list[Ids]:
        """Return the runs of terms in some phrases, or none if the index lacks any of the terms."""
        runs = [self._finder.in_list(run) for text in phrases for run in self._pipeline.runs(text)]
        return runs if all(run.min() >= 0 for run in runs) else []

    def _expand(
        self, text: str, tokens: list[tuple[str, str, int]], typos: bool, prefix: bool
    ) -> tuple[list[tuple[int, float]], list[str]]:
        """Return a text's terms and factors, and the best spelling of each corrected word."""
        found, spellings, left = [], [], MOST_CORRECTED
        unfinished = self._last_word(text, tokens) if prefix or _is_one_character(text) else None
        for word, stem, term in tokens:
            role = self.roles[term] if term >= 0 else self._role_of(stem)
            corrects = typos and term < 0 and role == CONTENT and left > 0
            near = []
            if corrects or word == unfinished:
                pause()
                left, is_open = left - 1, word == unfinished
                near = self._speller.near(word, term, corrects, is_open)
            if term >= 0 or not near:
                asked = WEIGHTS[role] * (role in (CONTENT, PAIR, COMMON))
                found.append((term, 1.0 if term >= 0 else float(asked)))
            elif near:
                spellings.append(near[0].word)
                # What the best spelling lacks of a full match still counts as asked for.
                found += [(near[0].term, near[0].factor), (ABSENT, 1 - near.pop(0).factor)]
            found += [(other.term, -other.factor) for other in near]
        return found, spellings

    def _last_word(self, text: str, tokens: list[tuple[str, str, int]]) -> str | None:
        """Return the word that a text ends in, which may be unfinished."""
        ends = (word for word, *_ in tokens if text.lower().endswith(word.lower()))
        return min(ends, key=len, default=None)

    def _role_of(self, term: str) -> int:
        """Return the role that a term would have in the index."""
        if not self._pipeline.rules.search:
            return CONTENT
        encoded = np.frombuffer(term.encode(), np.uint8)
        [role] = roles_by_spelling(encoded, np.zeros(1, np.int64), np.array([len(encoded)]))
        return COMMON if term in self._common else int(role)

    @cached_property
    def _common(self) -> set[str]:
        return {*common_terms(self._pipeline)}

    def _top_terms(self, row: int) -> Ids:
        """Return a document's best terms by tf-idf, in order. Terms unique to it come last."""
        tokens, frequencies = self._store.tokens_of(row), self._frequencies
        own = self._word_terms[tokens[tokens >= 0]]
        terms, places, counts = np.unique(
            own[self.roles[own] <= SEGMENT], return_index=True, return_counts=True
        )
        merits = (1 + np.log(counts)) * np.log1p(len(self._store) / frequencies[terms])
        best = np.argsort(-merits * (frequencies[terms] > 1), kind="stable")[:_LIKE_TERMS]
        return terms[best[np.argsort(places[best])]]


def _is_one_character(text: str) -> bool:
    """Return whether a text is one Chinese character, which is also sought inside words."""
    return len(text) == 1 and "\u3400" <= text <= "\u9fff"
