"""Queries on an index: searching it, reading its documents, and finding near-duplicates."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from wordkiln.core.queries.fields import Batch, K, Offset, PageSize, example
from wordkiln.core.queries.request import Answerer, Part, Request, as_row, items
from wordkiln.search.query_fields import DocumentId, Filter, SearchQuery
from wordkiln.search.results import Document, DocumentPage, Duplicates, DuplicatesPage, Hit, Mode

ModeChoice = Annotated[
    Mode | None, Field(description="Empty means `hybrid`, or `bm25` if the index has no vectors.")
]
Query = str | Mapping[str, Any] | Sequence[float]


class SearchRequest(Request):
    model_config = example(queries=["reset my card"], k=3)
    name = "search"
    batch = "queries"

    queries: Batch[SearchQuery]
    """Each is a text, `{"id"}` for more like that document, or `{"vector"}`."""
    k: K = 10
    mode: ModeChoice = None
    filter: Filter | None = None
    """For each kept field: a value, a list of values, or a range. All must hold."""

    def read(self, parts: Sequence[Part]) -> list[list[Hit]]:
        return [[as_row(Hit, hit) for hit in hits] for hits in items(parts, "results")]


class DocumentsRequest(Request):
    name = "documents"
    verb = "GET"
    batch = "id"

    id: Batch[DocumentId] = Field([])
    """The documents wanted, in this order. Without it, a page of all of them."""
    offset: Offset = 0
    limit: PageSize = 100

    def read(self, parts: Sequence[Part]) -> DocumentPage:
        data = [as_row(Document, item) for item in items(parts, "data")]
        return DocumentPage(parts[0].reply["total"], data)


class DuplicatesRequest(Request):
    name = "duplicates"
    verb = "GET"

    threshold: float = Field(0.8, ge=0.5, le=1)
    """The least share of their terms that two documents have in common: the Jaccard index."""
    offset: Offset = 0
    limit: PageSize = 100

    def read(self, parts: Sequence[Part]) -> DuplicatesPage:
        data = [as_row(Duplicates, item) for item in items(parts, "data")]
        return DuplicatesPage(parts[0].reply["total"], data)


class SearchQueries(Answerer):
    def search(
        self,
        query: Query,
        k: int = 10,
        *,
        mode: Mode | None = None,
        filter: Mapping[str, Any] | None = None,
    ) -> list[Hit]:
        """An index's best documents for a text, for `{"id": ...}`, or for a vector.

        >>> texts = ["Resetting a lost card", "Opening hours"]
        >>> hit = wordkiln.train(texts, "index", ids=["card", "hours"]).search("reset my cards")[0]
        >>> hit.id, hit.text, hit.matched
        ('card', 'Resetting a lost card', ['resetting', 'card'])
        """
        request = SearchRequest.of(queries=[query], k=k, mode=mode, filter=filter)
        hits: list[Hit] = self._answer(request)[0]
        return hits

    def search_batch(
        self,
        queries: Sequence[Query],
        k: int = 10,
        *,
        mode: Mode | None = None,
        filter: Mapping[str, Any] | None = None,
    ) -> list[list[Hit]]:
        """`search` for many queries, which share their passes over the vectors.

        >>> records = [{"text": "a red hat", "size": 2}, {"text": "a red coat", "size": 5}]
        >>> index = wordkiln.train(records, "index", read={"keep_fields": ["size"]})
        >>> found = index.search_batch(["red", "zebra"], filter={"size": {"gt": 3}})
        >>> [[hit.fields for hit in hits] for hits in found]
        [[{'size': 5}], []]
        """
        request = SearchRequest.of(queries=queries, k=k, mode=mode, filter=filter)
        found: list[list[Hit]] = self._answer(request)
        return found

    def documents(
        self, ids: Sequence[str] | None = None, *, offset: int = 0, limit: int = 100
    ) -> DocumentPage:
        """An index's documents with these ids, or else a page of all of them.

        >>> wordkiln.train(["a red hat", "a blue coat"], "index").documents(["1"])
        DocumentPage(total=2, data=[Document(id='1', text='a blue coat', fields={})])
        """
        request = DocumentsRequest.of(id=[] if ids is None else ids, offset=offset, limit=limit)
        page: DocumentPage = self._answer(request)
        return page if ids is None or request.id else page._replace(data=[])

    def duplicates(
        self, threshold: float = 0.8, *, offset: int = 0, limit: int = 100
    ) -> DuplicatesPage:
        """An index's groups of documents that have nearly the same words, largest first.

        >>> wordkiln.train(["A red hat", "a blue coat", "Red hats!"], "index").duplicates().data
        [Duplicates(ids=['0', '2'], score=1.0)]
        """
        request = DuplicatesRequest.of(threshold=threshold, offset=offset, limit=limit)
        page: DuplicatesPage = self._answer(request)
        return page
