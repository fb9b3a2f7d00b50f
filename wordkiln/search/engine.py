"""Ranking documents for queries: by BM25, by vectors, or by both."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.search.dense import Found, Query, Space
from wordkiln.search.documents import Labels, read_labels
from wordkiln.search.kernels.matching import describe_hits
from wordkiln.search.kernels.phrases import raise_marks
from wordkiln.search.kernels.queries import PAIR
from wordkiln.search.models import Directions, Models
from wordkiln.search.passages import PassageRanker
from wordkiln.search.phrases import best_with_phrases, phrase_passages, quoted_in
from wordkiln.search.precedence import (
    RARE_DOCUMENTS,
    ahead_of_any,
    has_words,
    lift,
    lift_rare,
    rare_terms,
)
from wordkiln.search.ranking import Blender, with_learned
from wordkiln.search.relevance import NEAR, relevance
from wordkiln.search.results import Hit, Mode
from wordkiln.search.segments import Segments
from wordkiln.search.terms import Parsed, TermParser
from wordkiln.search.weighed import Weighed

Answers = list[list[Hit]]

# Hybrid search scores this many of BM25's best, and of the word table's nearest. An encoder
# proposes as many as BM25. Up to these depths, asking for more hits never changes the first ones.
WORD_DEPTH, VECTOR_DEPTH = 100, 20
_QUERIES_AT_ONCE = 256


class Plan(NamedTuple):
    """Searches that have been checked, so that running them cannot fail."""

    queries: Sequence[Query]
    k: int
    mode: Mode
    allowed: Array | None = None
    """For each document, whether it may be a hit."""
    passages: int = 1
    """The most hits from one document."""
    typos: bool = True
    prefix: bool = False
    min_relevance: float = 0


class _Work(NamedTuple):
    """A plan, once the vectors have been scanned."""

    plan: Plan
    own: list[int]
    """The row of each query that is a document, and -1 for the others."""
    k: int
    parsed: Parsed
    scanned: tuple[Directions, Found] | None
    """The queries' directions, and the documents nearest to them."""


class _Ranked(NamedTuple):
    """For each query, best first and then rows of -1: scores, rows, passages and cosines."""

    scores: Array
    rows: Ids
    shown: Counts
    cosines: Array | None


Quoted = dict[int, list[Ids]]
"""The runs of terms that each query has in quotes, if any."""


class Engine:
    """Runs searches on one index. Threads may share one."""

    def __init__(self, segments: Segments, models: Models) -> None:
        self.segments, self.models, self._size = segments, models, segments.size
        self.vectors = Space(models.table, segments) if models.table else None
        self.encoded = Space(models.pretrained, segments) if models.pretrained else None
        self.space = self.encoded or self.vectors
        """The vectors that the mode `dense`, vector queries, `embed` and exports use."""
        self.parser = TermParser(segments, models)

    @cached_property
    def _blender(self) -> Blender | None:
        return Blender(self.encoded, self.vectors) if self.encoded else None

    def run(self, plan: Plan) -> Answers:
        """Return each query's hits, best first."""
        answers: Answers = []
        for start in range(0, len(plan.queries), _QUERIES_AT_ONCE):
            some = plan._replace(queries=plan.queries[start : start + _QUERIES_AT_ONCE])
            answers += self._finish(*self._begin_all([some], None))
        return answers

    def search(self, plans: Sequence[Plan]) -> Callable[[], list[Answers]]:
        """Scan the vectors for many small plans, in one pass for those that are alike.

        The function returned does the rest, so another thread can while this one scans again.
        """
        sharing = defaultdict(list)
        for place, plan in enumerate(plans):
            sharing[plan._replace(queries=(), allowed=None), id(plan.allowed)].append(place)
        joined = [
            plans[places[0]]._replace(queries=[q for at in places for q in plans[at].queries])
            for places in sharing.values()
        ]
        # The server runs a pass on each core, so one pass encodes on one thread.
        begun = self._begin_all(joined, 1)

        def finish() -> list[Answers]:
            answers: dict[int, Answers] = {}
            for places, work in zip(sharing.values(), begun, strict=True):
                hits = iter(self._finish(work))
                answers |= {at: list(islice(hits, len(plans[at].queries))) for at in places}
            return [answers[place] for place in range(len(plans))]

        return finish

    def matching(self, text: str, typos: bool, prefix: bool) -> Array:
        """Return the mask of the documents that have any word of a text but its common ones."""
        weighed = self.parser.parse([text], True, typos, prefix).weighed
        counted, marks = weighed.roles <= PAIR, np.zeros(self._size, np.uint8)
        places = np.flatnonzero(counted if counted.any() else ~counted)
        for view in self.segments.views:
            for term in weighed.terms[view.number, places].tolist():
                if term >= 0:
                    raise_marks(view.segment.postings, term, 0, marks[view.first : view.end])
        return marks.view(bool)

    def _begin_all(self, plans: list[Plan], threads: int | None) -> list[_Work]:
        """Encode the queries of all plans in one batch, and scan the vectors for each plan."""
        parsed = [self.parser.parse(p.queries, p.mode != "bm25", p.typos, p.prefix) for p in plans]
        # An encoder reads a misspelt word as it stands, and knows words that the index lacks.
        queries = [
            query
            for plan, own in zip(plans, parsed, strict=True)
            if plan.mode != "bm25"
            for query in (plan.queries if self.encoded else own.corrected)
        ]
        found = self.space.directions(queries, threads) if self.space and queries else None
        begun, end = [], 0
        for plan, terms in zip(plans, parsed, strict=True):
            directions = None
            if found and plan.mode != "bm25":
                own = slice(end, end := end + len(plan.queries))
                directions = Directions(found.vectors[own], found.coverage[own])
            begun.append(self._begin(plan, terms, directions))
        return begun

    def _begin(self, plan: Plan, parsed: Parsed, directions: Directions | None) -> _Work:
        own = [query if type(query) is int else -1 for query in plan.queries]
        # A document is no hit for itself, so it makes room for one more.
        k = min(plan.k + (max(own) >= 0), self._size)
        if directions is None:
            return _Work(plan, own, k, parsed, None)
        assert self.space
        is_dense = plan.mode == "dense"
        sizes = [k] * len(own) if is_dense else self._vector_depths(parsed.weighed, own, plan)
        near = self.space.nearest(directions.vectors, sizes, plan.allowed)
        return _Work(plan, own, k, parsed, (directions, near))

    def _vector_depths(self, weighed: Weighed, own: list[int], plan: Plan) -> list[int]:
        """Return how many vector hits each query needs: more if its terms match few documents."""
        depth, bounds = self._word_depth(plan), weighed.bounds
        if self.encoded:
            return [depth + (row >= 0) for row in own]
        common = ((weighed.frequencies > depth) & (weighed.roles <= PAIR)).tolist()
        return [
            (VECTOR_DEPTH if plan.allowed is None and any(common[start:end]) else depth)
            + (row >= 0)
            for row, (start, end) in zip(own, pairwise(bounds.tolist()), strict=True)
        ]

    def _word_depth(self, plan: Plan) -> int:
        return min(max(plan.k, WORD_DEPTH), self._size)

    def _finish(self, work: _Work) -> Answers:
        plan, own, _, (weighed, _, _), scanned = work
        texts = {at: query for at, query in enumerate(plan.queries) if type(query) is str}
        quoted = {
            at: runs
            for at, text in ({} if plan.mode == "dense" else texts).items()
            if (phrases := quoted_in(text, bool(scanned))) and (runs := self.parser.runs(phrases))
        }
        if scanned is None:
            scores, rows, shown, cosines = self._by_bm25(work, quoted)
        elif plan.mode == "dense":
            scores, rows, shown, cosines = *scanned[1], scanned[1][0]
        else:
            scores, rows, shown, cosines = self._by_both(work, *scanned, quoted)

        by_words = plan.mode == "bm25" or (plan.mode == "hybrid" and not self.encoded)
        labels, measures = self._describe(weighed, rows, shown, by_words)
        nearness = self.space.nearness(cosines) if self.space and cosines is not None else None
        relevances = relevance(measures, self.segments.documents, nearness, bool(self.encoded))
        for at, query in enumerate(plan.queries):
            if nearness is not None and isinstance(query, np.ndarray):
                relevances[at] = nearness[at].clip(0, 1)
        if plan.passages > 1 or (self.encoded and plan.mode == "hybrid"):
            near = (self.space, scanned[0].vectors) if self.space and scanned else None
            ranker = PassageRanker(self.segments, weighed, near, plan.mode)
        if self.encoded and plan.mode == "hybrid":
            ranker.choose(rows, shown)
        for at, runs in quoted.items():
            passages = phrase_passages(self.segments, runs, rows[at])
            shown[at, passages >= 0] = passages[passages >= 0]
        if plan.passages > 1:
            scores, places, shown = ranker.expand((scores, rows, shown), own, plan.passages, plan.k)
            rows = np.where(places < 0, places, np.take_along_axis(rows, places, axis=1))
            relevances = np.take_along_axis(relevances, places, axis=1)
            labels, _ = self._describe(weighed, rows, shown, False)

        answers = []
        for own_row, hits, found in zip(
            own, self._hits(labels, rows, scores, shown, relevances), rows, strict=True
        ):
            if own_row >= 0:
                hits = [hit for hit, row in zip(hits, found, strict=False) if row != own_row]
            if plan.min_relevance:
                hits = [hit for hit in hits[: plan.k] if hit.relevance >= plan.min_relevance]
            answers.append(hits[: plan.k])
        return answers

    def _describe(
        self, weighed: Weighed, rows: Ids, shown: Counts, by_words: bool
    ) -> tuple[dict[int, Labels], Array]:
        """Return the ids and matched words of each segment's hits, and all hits' measures."""
        labels, measures, views = {}, np.zeros((3, *rows.shape)), self.segments.views
        if len(views) > 1:
            owners = np.searchsorted(self.segments.firsts, rows.ravel(), "right")
            views = [views[after - 1] for after in {*owners.tolist()} if after]
        for view in views:
            own = view.words, view.segment.names, weighed.of(view)
            streams = describe_hits(*own, rows, shown, by_words, measures)
            labels[view.number] = read_labels(*streams, self.models.pipeline.rules.search)
        return labels, measures

    def _hits(self, labels: dict[int, Labels], rows: Ids, *columns: Array) -> Iterator[list[Hit]]:
        """Yield the hits of each query's rows, given their scores, passages and relevances."""
        firsts, stores = self.segments.firsts, self.segments.stores
        for listed, *values in zip(rows.tolist(), *(c.tolist() for c in columns), strict=True):
            hits: list[Hit] = []
            for after, run in groupby(listed, partial(bisect_right, firsts)):
                if after:  # Rows of -1 come before the first segment.
                    own = [row - firsts[after - 1] for row in run]
                    rest = (column[len(hits) :] for column in values)
                    hits += stores[after - 1].hits(labels[after - 1], own, *rest)
            yield hits

    def _best_quoted(self, work: _Work, at: int, runs: list[Ids], k: int) -> tuple[Array, Array]:
        query = work.parsed.weighed.only(at)
        return best_with_phrases(self.segments, runs, query, k, work.plan.allowed)

    def _by_bm25(self, work: _Work, quoted: Quoted) -> _Ranked:
        bounds, _, weights, *_ = weighed = work.parsed.weighed
        scores, rows = weighed.best(self.segments, work.k, work.plan.allowed)
        for at, runs in quoted.items():
            first, first_rows = self._best_quoted(work, at, runs, work.k)
            taken = {*first_rows.tolist()}
            others = [row not in taken for row in rows[at].tolist()]
            # No document's BM25 reaches the sum of the weights.
            lifted = first + weights[bounds[at] : bounds[at + 1]].sum()
            scores[at] = np.concatenate([lifted, scores[at, others]])[: work.k]
            rows[at] = np.concatenate([first_rows, rows[at, others]])[: work.k]
        return _Ranked(scores, rows, np.zeros(rows.shape, np.int64), None)

    def _by_both(self, work: _Work, directions: Directions, near: Found, quoted: Quoted) -> _Ranked:
        assert self.space
        (weighed, corrected, is_known), queries = work.parsed, work.plan.queries
        depth, own = self._word_depth(work.plan), np.array(work.own)
        worded = weighed.best(self.segments, depth + 1, work.plan.allowed)[1]
        worded[own < 0, depth] = -1
        lists, learned = [worded, near[1]], None
        rare = rare_terms(weighed, self.segments.documents)
        if self.encoded:  # A word that the index lacks is the rarest, and only an encoder reads it.
            rare &= is_known.repeat(np.diff(weighed.bounds))
        if rare.any():  # BM25 may rank a long document low, whatever words it has.
            alone, most = weighed._replace(weights=weighed.weights * rare), RARE_DOCUMENTS
            lists.append(alone.best(self.segments, min(most, self._size), work.plan.allowed)[1])
        if quoted:
            lists.append(np.full((len(own), depth), -1, np.int32))
        for place, runs in quoted.items():
            found = self._best_quoted(work, place, runs, depth)[1]
            lists[-1][place, : len(found)] = found
        if self.encoded and self.vectors:
            # A vector query is in the encoder's space, and has no direction in this one.
            texts = ["" if isinstance(query, np.ndarray) else query for query in corrected]
            learned = self.vectors.directions(texts).vectors
            sizes = (VECTOR_DEPTH + (own >= 0)).tolist()
            lists.append(self.vectors.nearest(learned, sizes, work.plan.allowed)[1])
        proposed = np.sort(np.concatenate(lists, axis=1))
        proposed[:, 1:][proposed[:, 1:] == proposed[:, :-1]] = -1
        proposed[proposed == own[:, None]] = -1

        signals = weighed.signals(self.segments, rare, proposed)
        if self._blender:
            scored = self._blender.score(directions, learned, signals, proposed)
        else:
            scored = with_learned(self.space, directions.vectors, signals, proposed)
        scores, cosines, nearest = scored

        has_phrase = np.zeros(scores.shape, bool)
        for place, runs in quoted.items():
            has_phrase[place] = phrase_passages(self.segments, runs, proposed[place]) >= 0
        kept = has_words(weighed, signals) | has_phrase | (self.space.nearness(cosines) >= NEAR)
        if self.encoded:  # Its right answer to a terse query can be far, and still the nearest.
            kept = ahead_of_any(scores, kept & (proposed >= 0))
        scores[~kept] = -np.inf
        lift_rare(scores, weighed, rare & (own < 0).repeat(np.diff(weighed.bounds)), signals)
        if quoted:
            lift(scores, has_phrase, ~has_phrase)

        order = np.argsort(-scores, axis=1, kind="stable")[:, : work.k]
        at = np.arange(len(order))[:, None], order
        rows = np.where(scores[at] > -np.inf, proposed[at], np.int32(-1))
        shown = self.space.passages_of(rows, nearest[at])
        ranked = _Ranked(scores[at].astype(np.float32), rows, shown, cosines[at])
        for place, query in enumerate(queries):
            if isinstance(query, np.ndarray):  # It has no words, so its hits are by cosine alone.
                best = place, slice(min(work.plan.k, self._size))
                columns: Any = zip(ranked, (*near, near[0]), strict=True)
                for column, values in columns:
                    column[best] = values[best]
        return ranked
