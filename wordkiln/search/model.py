"""The kind `index`: documents, found by BM25, by vectors, or by both."""

from collections.abc import Sequence
from functools import cached_property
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
from wordkiln.encoders.copies import check_encoder
from wordkiln.encoders.model import Transformer
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Floats
from wordkiln.runtime.forks import fork_safe_lock
from wordkiln.search.checks import check_segment
from wordkiln.search.comparison import check_query_scores, query_changes
from wordkiln.search.costs import facets_cost, search_cost
from wordkiln.search.dense import Query, Space
from wordkiln.search.duplicates import Groups, find_groups
from wordkiln.search.engine import Engine, Plan
from wordkiln.search.exporting import as_table
from wordkiln.search.filters import facet, passing
from wordkiln.search.layout import NUMBERED, open_segments, prefixes
from wordkiln.search.models import MODEL_PREFIX, Models
from wordkiln.search.queries import (
    DocumentsRequest,
    DuplicatesRequest,
    FacetsRequest,
    SearchRequest,
)
from wordkiln.search.query_fields import read_filter
from wordkiln.search.results import DocumentPage, Duplicates, DuplicatesPage, Facet, Hit, Mode
from wordkiln.search.segment import PART_PREFIX, PASSAGE_PREFIX
from wordkiln.search.segments import Segments
from wordkiln.search.spec import IndexJob
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.download import Download
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.manifest import Manifest
from wordkiln.text.checks import check_pipeline
from wordkiln.text.kind import VocabularyKind
from wordkiln.text.streams import without_marks
from wordkiln.text.vocabulary import Vocabulary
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

    def __init__(
        self, version: StoredVersion, opened: tuple[Models, Segments] | None = None
    ) -> None:
        """`opened` is what the version's arrays hold, if that is in memory already."""
        super().__init__(version)
        self.models, self.segments = opened or _open(version)
        self.pipeline, self.engine = self.models.pipeline, Engine(self.segments, self.models)
        self.modes: tuple[Mode, ...] = (
            ("hybrid", "bm25", "dense") if self.engine.space else ("bm25",)
        )
        """The modes that the index supports, with the default first."""
        self._groups: dict[float, Groups] = {}
        self._grouping = fork_safe_lock()

    def named(self, name: str, manifest: Manifest) -> "Index":
        version = StoredVersion(name, None, manifest, self.version.arrays).sharing(self.version)
        return Index(version, (self.models, self.segments))

    @property
    def vocabulary(self) -> Vocabulary:  # type: ignore[override]
        return self.segments.vocabulary

    @cached_property
    def _transformer(self) -> Transformer | None:
        return Transformer(self.version) if self.models.pretrained else None

    def __contains__(self, word: object) -> bool:
        return bool(self.segments.look_up_all([without_marks(str(word))]).frequencies[0])

    @classmethod
    def check(cls, check: ArrayCheck, manifest: Manifest) -> None:
        check.require(manifest.algorithm == "index", "algorithm", "must be index")
        try:
            IndexJob.model_validate(manifest.spec)
        except ValidationError as error:
            raise invalid_fields(error.errors()) from None
        check_query_scores(check, manifest.metrics)
        check_pipeline(check)
        check.integers(NUMBERED, np.int64, 1)
        params, dims = manifest.spec["params"], {}
        if params["vectors"]:
            dims[PASSAGE_PREFIX] = check_copy(check, MODEL_PREFIX)
        if params.get("encoder"):
            encoder = check_encoder(check)
            check.require(encoder, "params.encoder", "must come with the encoder's arrays")
            dims[PART_PREFIX] = encoder.dim if encoder else 0
        check.require([0, *dims.values()][-1] == manifest.dim, "dim", "must be that of the vectors")
        own = (check.under(prefix) for prefix in prefixes(check))
        documents = sum(check_segment(each, params["store_text"], dims) for each in own)
        check.require(manifest.metrics.get("documents") == documents, "metrics", "must count them")

    @classmethod
    def length(cls, manifest: Manifest) -> int:
        return int(manifest.metrics["documents"])

    def warm_up(self) -> None:
        segments, rows = self.segments, self.segments.live_rows[:1]
        own = segments.live[0].segment.vocabulary
        words = [own.word(row)[:100] for row in range(min(len(own), 20))] or ["word"]
        queries: list[Query] = [f'"{words[0]}" {" ".join(words)} unheardof Café 中文', *rows]
        for allowed in (None, np.isin(np.arange(segments.size), rows)):
            self.engine.run(Plan(queries, 1, self.modes[0], allowed, passages=2, prefix=True))
        for table in segments.live[0].segment.tables.values():
            table.index.warm_up()
        find_groups(segments, 1.0, 1)
        segments.read(rows)
        segments.find([""])

    def plan(self, request: SearchRequest) -> Plan:
        """Return the checked searches. Any refusal is raised here."""
        mode = request.mode or self.modes[0]
        if mode != "bm25":
            self._space(f"The mode {mode}", "mode")
        queries: list[Query] = [self._read(query, mode) for query in request.queries]
        allowed = passing(self.segments, request.filter) if request.filter else None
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
        return DocumentPage(total, self.segments.read(rows, request.text))

    def documents_cost(self, request: DocumentsRequest) -> Cost:
        # Which documents pass a filter is not known yet, so the first ones stand for them.
        _, rows = self._rows(request, None)
        size = sum(store.bytes_of(own, request.text) for store, own in self.segments.by_store(rows))
        param = "id" if request.id else "limit"
        setup = (
            5 * len(rows)
            + size * 3e-3
            + len(request.filter or "") * (1 + self.segments.size * 1e-3)
        )
        return Cost(setup=setup, other_values=size // BYTES_PER_VALUE, param=param)

    def _rows(
        self, request: DocumentsRequest, conditions: dict[str, Any] | None
    ) -> tuple[int, Sequence[int]]:
        """Return the number of documents that pass a filter, and those that are asked for."""
        page = slice(request.offset, request.offset + request.limit)
        rows = self.segments.rows(request.id, "id") if request.id else self.segments.live_rows[page]
        if not conditions:
            return self.segments.documents, rows
        passes = passing(self.segments, conditions)
        kept = (
            [row for row in rows if passes[row]]
            if request.id
            else np.flatnonzero(passes)[page].tolist()
        )
        return int(passes.sum()), kept

    def facets(self, request: FacetsRequest) -> dict[str, list[Facet]]:
        counted = passing(self.segments, request.filter or {})
        if request.query and request.query.strip():
            counted &= self.engine.matching(request.query, request.typos, request.prefix)
        return {name: facet(self.segments, name, counted, request.limit) for name in request.fields}

    def duplicates(self, request: DuplicatesRequest) -> DuplicatesPage:
        # The pages of one threshold share one search, and so do callers that ask together.
        with self._grouping:
            if (threshold := request.threshold) not in self._groups:
                found = find_groups(self.segments, threshold, self.segments.size)
                self._groups = dict([*self._groups.items()][-3:]) | {threshold: found}
            rows, starts, ends, scores = self._groups[threshold]
        page = [
            Duplicates(self.segments.ids(rows[starts[at] : ends[at]].tolist()), float(scores[at]))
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
        return embed_cost(self.models.table.encoder, request) if self.models.table else Cost()

    def export_as(self, request: ExportRequest) -> Download:
        table = as_table(self.segments, self.engine.space, request.limit)
        return export_table(self.version.name, table, request)

    def compare(
        self, before: Kind, request: CompareRequest, metrics: tuple[Metrics, Metrics]
    ) -> dict[str, Any]:
        queries = query_changes(*metrics, request.limit)
        return super().compare(before, request, metrics) | {"queries": queries}

    def _pool(self, request: EmbedRequest) -> Pooled:
        self._space("Embedding", "model")
        assert self.models.table
        encoder = self.models.table.encoder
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
            return self.segments.rows([str(query["id"])], "queries")[0]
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


def _open(version: StoredVersion) -> tuple[Models, Segments]:
    spec = version.manifest.spec
    models = Models(TextSpec.model_validate(spec["text"]), version.arrays)
    live = open_segments(version.arrays, models)
    return models, Segments(live, spec["params"]["k1"], spec["params"]["b"])
