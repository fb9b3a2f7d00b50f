"""The kind `index`: documents, found by BM25, by vectors, or by both."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import ValidationError

from wordkiln.core.kind import Kind, wrong_kind
from wordkiln.core.metrics import Metrics
from wordkiln.core.queries.cost import BYTES_PER_VALUE, Cost, whole_version_cost
from wordkiln.core.queries.request import SharedPass
from wordkiln.core.queries.versions import CompareRequest, ExportRequest
from wordkiln.core.specs.text import TextSpec
from wordkiln.core.specs.validation import invalid_fields
from wordkiln.encoders.model import Transformer
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Floats
from wordkiln.runtime.forks import fork_safe_lock
from wordkiln.search.checks import check_documents, check_parts, check_postings
from wordkiln.search.comparison import check_query_scores, query_changes
from wordkiln.search.costs import facets_cost, search_cost
from wordkiln.search.dense import MODEL_PREFIX, PASSAGE_PREFIX, Query, Space
from wordkiln.search.duplicates import Groups, find_groups
from wordkiln.search.engine import Engine, Plan
from wordkiln.search.exporting import as_table
from wordkiln.search.fields.filters import Filters
from wordkiln.search.kernels.queries import SEGMENT
from wordkiln.search.queries import (
    DocumentsRequest,
    DuplicatesRequest,
    FacetsRequest,
    SearchRequest,
)
from wordkiln.search.query_fields import read_filter
from wordkiln.search.results import DocumentPage, Duplicates, DuplicatesPage, Facet, Hit, Mode
from wordkiln.search.spec import IndexJob
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.download import Download
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest
from wordkiln.text.checks import check_pipeline
from wordkiln.text.kind import VocabularyKind
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.vectors.checks import check_rows, check_vocabulary
from wordkiln.vectors.copies import check_copy
from wordkiln.vectors.costs import embed_cost
from wordkiln.vectors.export.download import export_table
from wordkiln.vectors.hashed import fill_zero_rows
from wordkiln.vectors.pooling import Pooled
from wordkiln.vectors.queries.texts import EmbedRequest
from wordkiln.vectors.results import TextVectors


class Index(VocabularyKind):
    exports = ("parquet", "pgvector")
    evaluations = ("retrieval",)

    def __init__(self, version: StoredVersion) -> None:
        super().__init__(version)
        arrays, text = version.arrays, TextSpec.model_validate(version.manifest.spec["text"])
        self.pipeline = TextPipeline.from_arrays(text, arrays)
        self.vocabulary = Vocabulary.from_arrays(arrays)
        self.engine = Engine(arrays, self.pipeline, self.vocabulary)
        self.store = self.engine.store
        self.modes: tuple[Mode, ...] = (
            ("hybrid", "bm25", "dense") if self.engine.space else ("bm25",)
        )
        """The modes that the index supports, with the default first."""
        self._transformer = Transformer(version) if self.engine.encoded else None
        self._filters = Filters(self.store)
        # The pages of one threshold share one search, and so do callers that ask together.
        self._groups = lru_cache(4)(self._find_groups)
        self._grouping = fork_safe_lock()

    @classmethod
    def check(cls, check: ArrayCheck, manifest: Manifest) -> None:
        check.require(manifest.algorithm == "index", "algorithm", "must be index")
        try:
            IndexJob.model_validate(manifest.spec)
        except ValidationError as error:
            raise invalid_fields(error.errors()) from None
        check_query_scores(check, manifest.metrics)
        check_pipeline(check)
        terms = check_vocabulary(check, manifest.vocab_size)
        check.integers("vocab_document_frequencies", np.int64, terms, least=1)
        documents = len(check.array("postings_norms", np.float32, None, finite=False))
        with ThreadPoolExecutor(1) as pool:  # The postings take as long as all the rest.
            postings = pool.submit(check_postings, check, terms, documents)
            passages = check_documents(check, terms, documents)
            postings.result()
        params = manifest.spec["params"]
        check.require(manifest.metrics.get("documents") == documents, "metrics", "must count them")
        check.require(
            ("text_bounds" in check) == params["store_text"], "text", "must follow store_text"
        )
        dim = 0
        if params["vectors"]:
            dim = check_rows(check.under(PASSAGE_PREFIX), passages, check_copy(check, MODEL_PREFIX))
        if params.get("encoder"):
            dim = check_parts(check, passages)
        check.require(dim == manifest.dim, "dim", "must be that of the vectors")

    @classmethod
    def length(cls, manifest: Manifest) -> int:
        return int(manifest.metrics["documents"])

    def warm_up(self) -> None:
        only_the_first = np.arange(len(self.store)) == 0
        for allowed in (None, only_the_first):
            queries: list[Query] = [
                f'"{self.vocabulary.word(0)[:100]}" {self._sample_text()} Café 中文',
                0,
            ]
            self.engine.run(Plan(queries, 1, self.modes[0], allowed, passages=2, prefix=True))
        for space in filter(None, (self.engine.vectors, self.engine.encoded)):
            space.index.warm_up()
        self._groups(1.0, 1)
        self.store.documents([0])
        self.store.find([""])

    def plan(self, request: SearchRequest) -> Plan:
        """Return the checked searches. Any refusal is raised here."""
        mode = request.mode or self.modes[0]
        if mode != "bm25":
            self._space(f"The mode {mode}", "mode")
        queries: list[Query] = [self._read(query, mode) for query in request.queries]
        allowed = self._filters.mask(request.filter) if request.filter else None
        options = request.passages, request.typos, request.prefix, request.min_relevance
        return Plan(queries, request.k, mode, allowed, *options)

    def search(self, request: SearchRequest) -> list[list[Hit]]:
        return self.engine.run(self.plan(request))

    def plan_search(self, request: SearchRequest) -> SharedPass[list[list[Hit]]]:
        plan = self.plan(request)
        plans = [plan] if plan.queries else []
        encodes = bool(self.engine.encoded)
        return SharedPass(self.engine, plans, lambda hits: hits[0] if hits else [], encodes)

    def documents(self, request: DocumentsRequest) -> DocumentPage:
        total, rows = self._rows(request, read_filter(request.filter))
        return DocumentPage(total, self.store.documents(rows, request.text))

    def documents_cost(self, request: DocumentsRequest) -> Cost:
        # Which documents pass a filter is not known yet, so the first ones stand for them.
        _, rows = self._rows(request, None)
        size, param = self.store.bytes_of(rows, request.text), "id" if request.id else "limit"
        setup = (
            5 * len(rows) + size * 3e-3 + len(request.filter or "") * (1 + len(self.store) * 1e-3)
        )
        return Cost(setup=setup, other_values=size // BYTES_PER_VALUE, param=param)

    def _rows(
        self, request: DocumentsRequest, conditions: dict[str, Any] | None
    ) -> tuple[int, list[int] | range]:
        """Return the number of documents that pass a filter, and those that are asked for."""
        page = slice(request.offset, request.offset + request.limit)
        rows = self.store.rows(request.id, "id") if request.id else range(len(self.store))[page]
        if not conditions:
            return len(self.store), rows
        passes = self._filters.mask(conditions)
        kept = (
            [row for row in rows if passes[row]]
            if request.id
            else np.flatnonzero(passes)[page].tolist()
        )
        return int(passes.sum()), kept

    def facets(self, request: FacetsRequest) -> dict[str, list[Facet]]:
        counted = self._filters.mask(request.filter or {})
        if request.query and request.query.strip():
            counted &= self.engine.matching(request.query, request.typos, request.prefix)
        return {name: self._filters.facet(name, counted, request.limit) for name in request.fields}

    def _find_groups(self, threshold: float, size: int) -> Groups:
        terms = self.engine.word_terms
        counted = np.where(self.engine.parser.roles[terms] <= SEGMENT, terms, np.int32(-1))
        return find_groups(self.store, counted, threshold, size)

    def duplicates(self, request: DuplicatesRequest) -> DuplicatesPage:
        with self._grouping:
            rows, starts, ends, scores = self._groups(request.threshold, len(self.store))
        page = [
            Duplicates(self.store.ids.select(rows[starts[at] : ends[at]]), float(scores[at]))
            for at in range(len(starts))[request.offset : request.offset + request.limit]
        ]
        return DuplicatesPage(len(starts), page)

    def embed(self, request: EmbedRequest) -> TextVectors:
        if self._transformer:
            input_type = request.input_type or "query"
            return self._transformer.embed(request.model_copy(update={"input_type": input_type}))
        return self._pool(request).text_vectors()

    def embed_matrix(self, request: EmbedRequest) -> Floats:
        if self._transformer:
            return request.as_matrix(self.embed(request))
        return self._pool(request).vectors

    def embed_cost(self, request: EmbedRequest) -> Cost:
        if self._transformer:
            # With no shared pass, a light request would be encoded on the event loop.
            return self._transformer.embed_cost(request)._replace(light=False)
        return embed_cost(self.engine.vectors.encoder, request) if self.engine.vectors else Cost()

    def export_as(self, request: ExportRequest) -> Download:
        table = as_table(self.store, self.engine.space, request.limit)
        return export_table(self.version.name, table, request)

    def compare(
        self, before: Kind, request: CompareRequest, metrics: tuple[Metrics, Metrics]
    ) -> dict[str, Any]:
        queries = query_changes(*metrics, request.limit)
        return super().compare(before, request, metrics) | {"queries": queries}

    def _pool(self, request: EmbedRequest) -> Pooled:
        self._space("Embedding", "model")
        assert self.engine.vectors
        encoder = self.engine.vectors.encoder
        if request.dimensions not in (None, encoder.dim):
            raise InvalidInput(
                f"This index's vectors have {encoder.dim} dimensions; leave dimensions out.",
                param="dimensions",
            )
        pooled = encoder.encode(
            request.texts, "query", pooling=request.pooling, normalize=request.normalize
        )
        if request.normalize:
            fill_zero_rows(pooled.vectors, request.texts.__getitem__)
        return pooled

    def _space(self, need: str, param: str) -> Space:
        if self.engine.space is None:
            raise wrong_kind(
                f"{need} needs vectors, and {self.version.name} has none. Search it by text or id "
                "in the mode bm25, or build it again with params.vectors set to learn.",
                param,
            )
        return self.engine.space

    def _read(self, query: Any, mode: Mode) -> Query:
        if isinstance(query, str):
            return str(query)
        if "id" in query:
            return self.store.rows([str(query["id"])], "queries")[0]
        dim, vector = self._space("A vector", "queries").dim, np.array(query["vector"])
        if mode == "bm25":
            raise InvalidInput("BM25 cannot search by a vector; leave mode out.", param="mode")
        if len(vector) != dim:
            raise InvalidInput(
                f"A vector has {len(vector):,} numbers, and this index's have {dim:,}. Make it "
                "with this index's embed.",
                param="queries",
            )
        vector /= np.abs(vector).max() or 1
        return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)

    handlers = (
        SearchRequest.handler(
            search, lambda index, request: search_cost(index.engine, request), plan=plan_search
        ),
        DocumentsRequest.handler(documents, documents_cost),
        FacetsRequest.handler(facets, lambda index, request: facets_cost(index.engine, request)),
        DuplicatesRequest.handler(duplicates, whole_version_cost),
        EmbedRequest.handler(embed, embed_cost, matrix=embed_matrix),
    )
