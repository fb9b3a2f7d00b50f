"""From queries to hits: by BM25, by vectors, or by both."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, islice, repeat
from operator import not_
from typing import Any, NamedTuple

import numpy as np

from wordkiln.arrays import Array, Arrays, Floats, Ids
from wordkiln.native.bm25 import Queries, best_documents, weigh_queries
from wordkiln.native.fusion import fuse
from wordkiln.native.matching import HIT_END, describe_hits
from wordkiln.native.strings import END
from wordkiln.search.dense import PASSAGE_PREFIX, Found, PassageVectors
from wordkiln.search.documents import DocumentStore
from wordkiln.search.results import Hit, Mode
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import TOKEN_END, Spans, as_block
from wordkiln.vectors.matrices import read_only
from wordkiln.vectors.vocabulary import Vocabulary
from wordkiln.vectors.word_finder import WordFinder

Query = str | int | Floats
"""A text, the row of a document to find more like, or a vector of length 1."""

POSTINGS = ("starts", "runs", "small", "large", "norms")

# Hybrid search scores this many of BM25's best, and of the nearest vectors. They do not depend on
# k up to here, so asking for more hits never changes the first ones.
WORD_DEPTH, VECTOR_DEPTH = 100, 20
# A document stands for this many of its most telling terms.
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


class Engine:
    """Threads may share one."""

    def __init__(self, arrays: Arrays, pipeline: TextPipeline, vocabulary: Vocabulary) -> None:
        self.store = store = DocumentStore(arrays)
        self.word_terms: Ids = read_only(arrays["word_terms"])
        has_vectors = f"{PASSAGE_PREFIX}norms" in arrays
        self.vectors = PassageVectors(arrays, store) if has_vectors else None
        self._pipeline, self._vocabulary, self._finder = (
            pipeline,
            vocabulary,
            WordFinder(vocabulary),
        )
        self._size = len(store)
        self._postings: Any = tuple(read_only(arrays[f"postings_{name}"]) for name in POSTINGS)
        self._words = store.tokens, store.token_bounds, store.passages, self.word_terms
        self._names = (*store.ids.parts[:2], *store.words.parts[:2])

    def search(self, plans: Sequence[Plan]) -> list[list[list[Hit]]]:
        """Run many plans. Those that differ only in their queries share one pass."""
        sharing = defaultdict(list)
        for place, plan in enumerate(plans):
            sharing[plan.k, plan.mode, id(plan.allowed)].append(place)
        answers: dict[int, list[list[Hit]]] = {}
        for places in sharing.values():
            queries = [query for place in places for query in plans[place].queries]
            hits = iter(self.run(plans[places[0]]._replace(queries=queries)))
            answers |= {place: list(islice(hits, len(plans[place].queries))) for place in places}
        return [answers[place] for place in range(len(plans))]

    def run(self, plan: Plan) -> list[list[Hit]]:
        """Each query's hits, best first."""
        answers: list[list[Hit]] = []
        if plan.mode == "hybrid" and np.ndarray in map(type, plan.queries):
            # A vector has no words, so its hits are by cosine alone.
            dense = [isinstance(query, np.ndarray) for query in plan.queries]
            vectors, others = (
                compress(plan.queries, dense),
                compress(plan.queries, map(not_, dense)),
            )
            by_vector = iter(self.run(plan._replace(queries=[*vectors], mode="dense")))
            by_both = iter(self.run(plan._replace(queries=[*others])))
            return [next(by_vector if is_dense else by_both) for is_dense in dense]
        for start in range(0, len(plan.queries), _QUERIES_AT_ONCE):
            answers += self._run(plan.queries[start : start + _QUERIES_AT_ONCE], plan)
        return answers

    def _run(self, queries: Sequence[Query], plan: Plan) -> list[list[Hit]]:
        """A document is no hit for itself, so it makes room for one more."""
        own = [query if type(query) is int else -1 for query in queries]
        k = min(plan.k + (max(own) >= 0), self._size)
        weighed = weigh_queries(self._postings[0], self._size, self._terms(queries))
        if plan.mode == "bm25":
            scores, rows = self._by_words(weighed, k, plan.allowed)
            shown = np.zeros(rows.shape, np.int64)
        else:
            scores, rows, shown = self._with_vectors(queries, weighed, own, k, plan)
        stream = describe_hits(self._words, self._names, weighed, rows, shown, plan.mode != "dense")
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

    def _with_vectors(
        self, queries: Sequence[Query], weighed: Queries, own: list[int], k: int, plan: Plan
    ) -> Found:
        assert self.vectors
        directions = self._directions(queries, self.vectors)
        if plan.mode == "dense":
            return self.vectors.nearest(directions, [k] * len(queries), plan.allowed)
        depth = min(max(plan.k, WORD_DEPTH), self._size)
        extra = np.array(own) >= 0
        worded = self._by_words(weighed, depth + 1, plan.allowed)[1]
        worded[~extra, depth] = -1
        # Where few documents have the words, the vectors make up the number.
        sizes = np.where(worded[:, depth - 1] < 0, depth, min(VECTOR_DEPTH, depth)) + extra
        near = self.vectors.nearest(directions, sizes.tolist(), plan.allowed)[1]
        proposed = np.sort(np.concatenate([worded, near], axis=1))
        proposed[:, 1:][proposed[:, 1:] == proposed[:, :-1]] = -1
        proposed[proposed == np.array(own)[:, None]] = -1
        return fuse(
            self._postings, self._words, self.vectors.parts, weighed, directions, proposed, k
        )

    def _terms(self, queries: Sequence[Query]) -> Ids:
        """The queries' terms, with `END` after each query."""
        texts = [query if type(query) is str else "" for query in queries]
        terms = self._finder.in_spans(Spans.of(self._pipeline.stream(as_block(texts))))
        likes = [(at, query) for at, query in enumerate(queries) if type(query) is int]
        if not likes:
            return terms
        parts = np.split(terms, np.flatnonzero(terms == END) + 1)
        for at, row in likes:
            parts[at] = np.append(self._telling_terms(row), np.int32(END))
        return np.concatenate(parts)

    def _telling_terms(self, row: int) -> Ids:
        """By tf-idf, in the document's order. A term that no other document has tells nothing."""
        tokens, frequencies = self.store.tokens_of(row), self._vocabulary.document_frequencies
        assert frequencies is not None
        terms, places, counts = np.unique(
            self.word_terms[tokens[tokens >= 0]], return_index=True, return_counts=True
        )
        merits = (1 + np.log(counts)) * np.log1p(self._size / frequencies[terms])
        best = np.argsort(-merits * (frequencies[terms] > 1), kind="stable")[:_LIKE_TERMS]
        return terms[best[np.argsort(places[best])]]

    def _directions(self, queries: Sequence[Query], vectors: PassageVectors) -> Floats:
        texts = [query if type(query) is str else "" for query in queries]
        directions = vectors.embeddings.embed_batch(texts, normalize=True).vectors
        for at, query in enumerate(queries):
            if isinstance(query, int):
                directions[at] = vectors.of_documents(query, query + 1)[0]
            elif not isinstance(query, str):
                directions[at] = query
        return directions
