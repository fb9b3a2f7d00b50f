"""An index as a LangChain retriever."""

from typing import TYPE_CHECKING, Any

from wordkiln.runtime.extras import import_extra

import_extra("langchain_core", "langchain", "WordkilnRetriever")

from langchain_core.documents import Document  # noqa: E402
from langchain_core.retrievers import BaseRetriever  # noqa: E402
from langchain_core.runnables import run_in_executor  # noqa: E402

if TYPE_CHECKING:
    from wordkiln.search.results import Hit

__all__ = ["WordkilnRetriever"]


class WordkilnRetriever(BaseRetriever):
    """A retriever over a local or a remote index. `invoke` takes the keywords of `search`.

    >>> from wordkiln.langchain import WordkilnRetriever
    >>> index = wordkiln.train(["a red hat", "a blue coat"], "index")
    >>> WordkilnRetriever(model=index, k=1).invoke("hats")[0].page_content
    'a red hat'
    """

    model: Any
    k: int = 4
    search_kwargs: dict[str, Any] = {}  # noqa: RUF012 - Pydantic copies it.
    """Keywords for every search, such as `filter` or `passages`."""

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, **options: Any
    ) -> list[Document]:
        hits = self.model.search(query, **{"k": self.k} | self.search_kwargs | options)
        return [*map(_as_document, hits)]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **options: Any
    ) -> list[Document]:
        search = self._get_relevant_documents
        return await run_in_executor(None, search, query, run_manager=run_manager, **options)


def _as_document(hit: "Hit") -> Document:
    """Put a hit's citation in the metadata, where a kept field of the same name wins."""
    cited = {name: getattr(hit, name) for name in ("title", "section", "page", "start", "end")}
    metadata = (
        {"source": hit.id} | cited | hit.fields | {"score": hit.score, "relevance": hit.relevance}
    )
    return Document(hit.text or "", id=hit.id, metadata=metadata)
