"""Queries on an index: searching it, reading its documents, and finding near-duplicates."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Generic

from pydantic import Field

from wordkiln.core.queries.fields import Batch, K, Offset, PageSize, example
from wordkiln.core.queries.request import Request, Result, SingleRequest
from wordkiln.search.query_fields import (
    MAX_FILTER_FIELDS,
    DocumentId,
    Filter,
    FilterText,
    QueryText,
    SearchQuery,
    filter_text,
    read_filter,
)
from wordkiln.search.results import DocumentPage, DuplicatesPage, Facet, Hit, Mode
from wordkiln.text.queries import VocabularyQueries
from wordkiln.vectors.queries.texts import EmbedQueries

ModeChoice = Annotated[
    Mode | None, Field(description="Empty means `hybrid`, or `bm25` if the index has no vectors.")
]
Passages = Annotated[int, Field(ge=1, le=100, description="The most hits from one document.")]
Typos = Annotated[bool, Field(description="Match a word that the index lacks to near spellings.")]
Prefix = Annotated[bool, Field(description="The last word may be unfinished.")]
Relevance = Annotated[float, Field(ge=0, le=1, description="Leave out the hits that have less.")]
Query = str | Mapping[str, Any] | Sequence[float]


class IndexRequest(Request[Result], Generic[Result]):
    answered_by = "a model made by index"
    example_model = "help"


class SearchRequest(IndexRequest[list[list[Hit]]]):
    """The best documents for many texts, documents or vectors, among those that pass a filter."""

    model_config = example(queries=["reset my card"], k=3)
    name = "search"
    batch = "queries"
    reply_field = "results"

    queries: Batch[SearchQuery]
    """Each is a text, `{"id"}` for more like that document, or `{"vector"}`."""
    k: K = 10
    mode: ModeChoice = None
    filter: Filter | None = None
    """For each kept field: a value, a list of values, a range or a prefix. All must hold."""
    passages: Passages = 1
    typos: Typos = True
    prefix: Prefix = False
    min_relevance: Relevance = 0


class OneSearch(SingleRequest[list[Hit]]):
    """The best documents for a text. Only for `index` models."""

    name = "search"
    reply_field = "results"
    example_model = "help"

    q: QueryText = Field(examples=["reset my card"])
    k: K = 10
    mode: ModeChoice = None
    passages: Passages = 1
    typos: Typos = True
    prefix: Prefix = False
    min_relevance: Relevance = 0
    filter: FilterText = None

    def as_batch(self) -> SearchRequest:
        options = {name: value for name, value in vars(self).items() if name != "q"}
        return SearchRequest.of(queries=[self.q], **options | {"filter": read_filter(self.filter)})


class FacetsRequest(IndexRequest[dict[str, list[Facet]]]):
    """The values of some kept fields, each with the number of matching documents that have it."""

    model_config = example(query="card", fields=["topic"])
    name = "facets"
    reply_field = "facets"

    query: QueryText | None = None
    """Count the documents that have any of its words. Empty means all documents."""
    fields: list[str] = Field(min_length=1, max_length=MAX_FILTER_FIELDS)
    filter: Filter | None = None
    limit: PageSize = 100
    """The most values for each field. The commonest come first."""
    typos: Typos = True
    prefix: Prefix = False


class DocumentsRequest(IndexRequest[DocumentPage]):
    """An index's documents by id, or a page of all of them."""

    name = "documents"
    verb = "GET"
    batch = "id"

    id: Batch[DocumentId] = Field([])
    """The documents wanted, in this order. Without it, a page of all of them."""
    offset: Offset = 0
    limit: PageSize = 100
    text: bool = True
    """false leaves the texts out, for a list of ids and titles."""
    filter: FilterText = None


class DuplicatesRequest(IndexRequest[DuplicatesPage]):
    """Groups of documents that have nearly the same words, largest first."""

    name = "duplicates"
    verb = "GET"

    threshold: float = Field(0.8, ge=0.5, le=1)
    """The minimum Jaccard index between the terms of two documents."""
    offset: Offset = 0
    limit: PageSize = 100


class SearchQueries(EmbedQueries, VocabularyQueries):
    """The methods of a model of the kind `index`."""

    def search(
        self,
        query: Query,
        k: int = 10,
        *,
        mode: Mode | None = None,
        filter: Mapping[str, Any] | None = None,
        passages: int = 1,
        typos: bool = True,
        prefix: bool = False,
        min_relevance: float = 0,
    ) -> list[Hit]:
        """Return an index's best documents for a text, for `{"id": ...}`, or for a vector.

        A long document gives its best passage, or up to `passages` of them.

        >>> texts = ["Resetting a lost card", "Opening hours"]
        >>> hit = wordkiln.train(texts, "index", ids=["card", "hours"]).search("reset my cards")[0]
        >>> hit.id, hit.text, hit.matched
        ('card', 'Resetting a lost card', ['resetting', 'card'])
        """
        options: Any = {"typos": typos, "prefix": prefix, "min_relevance": min_relevance}
        return self.search_batch(
            [query], k, mode=mode, filter=filter, passages=passages, **options
        )[0]

    def search_batch(
        self,
        queries: Sequence[Query],
        k: int = 10,
        *,
        mode: Mode | None = None,
        filter: Mapping[str, Any] | None = None,
        passages: int = 1,
        typos: bool = True,
        prefix: bool = False,
        min_relevance: float = 0,
    ) -> list[list[Hit]]:
        """Return the hits of many queries, which share their passes over the vectors.

        >>> records = [{"text": "a red hat", "size": 2}, {"text": "a red coat", "size": 5}]
        >>> index = wordkiln.train(records, "index", read={"keep_fields": ["size"]})
        >>> found = index.search_batch(["red", "zebra"], filter={"size": {"gt": 3}})
        >>> [[hit.fields for hit in hits] for hits in found]
        [[{'size': 5}], []]
        """
        options: dict[str, Any] = {"mode": mode, "filter": filter, "passages": passages}
        options |= {"typos": typos, "prefix": prefix, "min_relevance": min_relevance}
        return self._answer(SearchRequest.of(queries=queries, k=k, **options))

    def facets(
        self,
        query: str | None,
        fields: Sequence[str],
        *,
        filter: Mapping[str, Any] | None = None,
        limit: int = 100,
        typos: bool = True,
        prefix: bool = False,
    ) -> dict[str, list[Facet]]:
        """Return each field's commonest values among the documents that have a word of the query.

        >>> records = [{"text": "a red hat", "size": 2}, {"text": "a red coat", "size": 2}]
        >>> wordkiln.train(records, "index", read={"keep_fields": ["size"]}).facets("red", ["size"])
        {'size': [Facet(value=2, count=2)]}
        """
        options = {"filter": filter, "limit": limit, "typos": typos, "prefix": prefix}
        listed = [fields] if isinstance(fields, str) else fields
        return self._answer(FacetsRequest.of(query=query, fields=listed, **options))

    def documents(
        self,
        ids: Sequence[str] | None = None,
        *,
        offset: int = 0,
        limit: int = 100,
        text: bool = True,
        filter: Mapping[str, Any] | None = None,
    ) -> DocumentPage:
        """Return an index's documents with these ids, or else a page of all that pass a filter.

        >>> wordkiln.train(["a red hat", "a blue coat"], "index").documents(["1"])
        DocumentPage(total=2, data=[Document(id='1', text='a blue coat', fields={}, title=None)])
        """
        listed = [] if ids is None else ids
        options = {"offset": offset, "limit": limit, "text": text, "filter": filter_text(filter)}
        request = DocumentsRequest.of(id=listed, **options)
        page = self._answer(request)
        return page if ids is None or request.id else page._replace(data=[])

    def duplicates(
        self, threshold: float = 0.8, *, offset: int = 0, limit: int = 100
    ) -> DuplicatesPage:
        """Return an index's groups of documents that have nearly the same words, largest first.

        >>> wordkiln.train(["A red hat", "a blue coat", "Red hats!"], "index").duplicates().data
        [Duplicates(ids=['0', '2'], score=1.0)]
        """
        request = DuplicatesRequest.of(threshold=threshold, offset=offset, limit=limit)
        return self._answer(request)
