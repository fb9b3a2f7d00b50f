"""Ranking documents for queries: by BM25, by vectors, or by both."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from wordkiln.jit.arrays import Array, Arrays, Counts, Floats, Ids, read_only
from wordkiln.jit.strings import END
from wordkiln.search.blending import Blender
from wordkiln.search.dense import (
    PART_STARTS,
    PASSAGE_PREFIX,
    Directions,
    Found,
    PartVectors,
    PassageVectors,
    Query,
)
from wordkiln.search.documents import DocumentStore
from wordkiln.search.kernels.bm25 import Queries, best_documents, weigh_queries
from wordkiln.search.kernels.fusion import fuse
from wordkiln.search.kernels.matching import HIT_END, describe_hits
from wordkiln.search.passages import PassageRanker
from wordkiln.search.results import Hit, Mode
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import TOKEN_END, Spans, as_block
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.text.word_finder import WordFinder

Answers = list[list[Hit]]

POSTINGS = ("starts", "runs", "small", "large", "norms")

# Hybrid search scores this many of BM25's best, and of the word table's nearest. An encoder
# proposes as many as BM25. Up to these depths, asking for more hits never changes the first ones.
WORD_DEPTH, VECTOR_DEPTH = 100, 20
# A document stands for this many of its most distinctive terms.
_LIKE_TERMS = 32
_QUERIES_AT_ONCE = 256
_EVERY_ROW = np.empty(0, np.uint8)


class Plan(NamedTuple):
    """Searches that have been checked, so that running them cannot fail."""

    queries: Sequence[Query]
    k: int
    mode: Mode
    allowed: Array | None = None
    """For each document, whether it may be a hit."""
    passages: int = 1
    """The most hits from one document."""


class _Work(NamedTuple):
    """A plan, once the vectors have been scanned."""

    plan: Plan
    own: list[int]
    """The row of each query that is a document, and -1 for the others."""
    k: int
    weighed: Queries
    scanned: tuple[Directions, Found] | None
    """The queries' directions, and the documents nearest to them."""


class Engine:
    """Runs searches on one index. Threads may share one."""

    def __init__(self, arrays: Arrays, pipeline: TextPipeline, vocabulary: Vocabulary) -> None:
        self.store = store = DocumentStore(arrays)
        self.word_terms: Ids = read_only(arrays["word_terms"])
        has_vectors = f"{PASSAGE_PREFIX}norms" in arrays
        self.vectors = PassageVectors(arrays, store) if has_vectors else None
        self.encoded = PartVectors(arrays, store) if PART_STARTS in arrays else None
        self.space = self.encoded or self.vectors
        """The vectors that the mode `dense`, vector queries, `embed` and exports use."""
        self.pipeline, self._finder = pipeline, WordFinder(vocabulary)
        self._frequencies: Counts = arrays["vocab_document_frequencies"]
        self._size = len(store)
        self._postings: Any = tuple(read_only(arrays[f"postings_{name}"]) for name in POSTINGS)
        self._words = store.tokens, store.token_bounds, store.passages, self.word_terms
        self._names = (*store.ids.parts[:2], *store.words.parts[:2])
        self._blender = self.encoded and Blender(
            self._postings, self._words, self.encoded, self.vectors
        )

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
            sharing[plan.k, plan.mode, id(plan.allowed), plan.passages].append(place)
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

    def _begin_all(self, plans: list[Plan], threads: int | None) -> list[_Work]:
        """Encode the queries of all plans in one batch, and scan the vectors for each plan."""
        queries = [query for plan in plans if plan.mode != "bm25" for query in plan.queries]
        found = self.space.directions(queries, threads) if self.space and queries else None
        begun, end = [], 0
        for plan in plans:
            directions = None
            if found and plan.mode != "bm25":
                own = slice(end, end := end + len(plan.queries))
                directions = Directions(found.vectors[own], found.coverage[own])
            begun.append(self._begin(plan, directions))
        return begun

    def _begin(self, plan: Plan, directions: Directions | None) -> _Work:
        queries = plan.queries
        own = [query if type(query) is int else -1 for query in queries]
        # A document is no hit for itself, so it makes room for one more.
        k = min(plan.k + (max(own) >= 0), self._size)
        weighed = weigh_queries(self._postings[0], self._size, self._terms(queries))
        if directions is None:
            return _Work(plan, own, k, weighed, None)
        assert self.space
        sizes = [k] * len(own) if plan.mode == "dense" else self._vector_depths(weighed, own, plan)
        near = self.space.nearest(directions.vectors, sizes, plan.allowed)
        return _Work(plan, own, k, weighed, (directions, near))

    def _vector_depths(self, weighed: Queries, own: list[int], plan: Plan) -> list[int]:
        """Return how many vector hits each query needs: more if its terms match few documents."""
        depth, (bounds, terms, _) = self._word_depth(plan), weighed
        if self.encoded:
            return [depth + (row >= 0) for row in own]
        common = (self._frequencies[terms[: bounds[-1]]] > depth).tolist()
        return [
            (VECTOR_DEPTH if plan.allowed is None and any(common[start:end]) else depth)
            + (row >= 0)
            for row, (start, end) in zip(own, pairwise(bounds.tolist()), strict=True)
        ]

    def _word_depth(self, plan: Plan) -> int:
        return min(max(plan.k, WORD_DEPTH), self._size)

    def _finish(self, work: _Work) -> Answers:
        plan, own, k, weighed, scanned = work
        if scanned is None:
            scores, rows = self._by_words(weighed, k, plan.allowed)
            shown = np.zeros(rows.shape, np.int64)
        else:
            scores, rows, shown = scanned[1] if plan.mode == "dense" else self._fuse(work, *scanned)
        by_words = plan.mode == "bm25" or (plan.mode == "hybrid" and not self.encoded)
        stream = describe_hits(self._words, self._names, weighed, rows, shown, by_words)
        if plan.passages > 1:
            near = (self.space, scanned[0].vectors) if self.space and scanned else None
            ranker = PassageRanker(self._postings, self._words, weighed, near, plan.mode)
            scores, rows, shown = ranker.expand((scores, rows, shown), own, plan.passages, plan.k)
            stream = describe_hits(self._words, self._names, weighed, rows, shown, False)
        labels = map(str.split, str(stream.data, "utf-8").split(HIT_END), repeat(TOKEN_END))
        answers = []
        columns: tuple[Any, ...] = scores.tolist(), rows.tolist(), shown.tolist()
        for own_row, *found in zip(own, *columns, strict=True):
            hits = self.store.hits(labels, *found)
            if own_row >= 0:
                hits = [hit for hit, row in zip(hits, found[1], strict=False) if row != own_row]
            answers.append(hits[: plan.k])
        return answers

    def _by_words(self, weighed: Queries, k: int, allowed: Array | None) -> tuple[Floats, Ids]:
        mask = _EVERY_ROW if allowed is None else allowed.view(np.uint8)
        return best_documents(self._postings, weighed, k, mask)

    def _fuse(self, work: _Work, directions: Directions, near: Found) -> Found:
        depth, own = self._word_depth(work.plan), np.array(work.own)
        worded = self._by_words(work.weighed, depth + 1, work.plan.allowed)[1]
        worded[own < 0, depth] = -1
        lists, queries, learned = [worded, near[1]], work.plan.queries, None
        if self.encoded and self.vectors:
            # A vector query is in the encoder's space, and has no direction in this one.
            texts = ["" if isinstance(query, np.ndarray) else query for query in queries]
            learned = self.vectors.directions(texts).vectors
            sizes = (VECTOR_DEPTH + (own >= 0)).tolist()
            lists.append(self.vectors.nearest(learned, sizes, work.plan.allowed)[1])
        proposed = np.sort(np.concatenate(lists, axis=1))
        proposed[:, 1:][proposed[:, 1:] == proposed[:, :-1]] = -1
        proposed[proposed == own[:, None]] = -1
        if self._blender:
            fused = self._blender.best(work.weighed, directions, learned, proposed, work.k)
        else:
            assert self.vectors
            index = self._postings, self._words, self.vectors.vectors
            fused = fuse(*index, work.weighed, directions.vectors, proposed, work.k)
        for at, query in enumerate(queries):
            if isinstance(query, np.ndarray):  # It has no words, so its hits are by cosine alone.
                best = at, slice(min(work.plan.k, self._size))
                fused[0][best], fused[1][best], fused[2][best] = (column[best] for column in near)
        return fused

    def _terms(self, queries: Sequence[Query]) -> Ids:
        """Return the queries' terms, with `END` after each query."""
        texts = [query if type(query) is str else "" for query in queries]
        terms = self._finder.in_spans(Spans.of(self.pipeline.stream(as_block(texts))))
        likes = [(at, query) for at, query in enumerate(queries) if type(query) is int]
        if not likes:
            return terms
        parts = np.split(terms, np.flatnonzero(terms == END) + 1)
        for at, row in likes:
            parts[at] = np.append(self._top_terms(row), np.int32(END))
        return np.concatenate(parts)

    def _top_terms(self, row: int) -> Ids:
        """Return a document's best terms by tf-idf, in order. Terms unique to it come last."""
        tokens, frequencies = self.store.tokens_of(row), self._frequencies
        terms, places, counts = np.unique(
            self.word_terms[tokens[tokens >= 0]], return_index=True, return_counts=True
        )
        merits = (1 + np.log(counts)) * np.log1p(self._size / frequencies[terms])
        best = np.argsort(-merits * (frequencies[terms] > 1), kind="stable")[:_LIKE_TERMS]
        return terms[best[np.argsort(places[best])]]
