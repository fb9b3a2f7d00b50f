"""A read-only server of the Model Context Protocol, with tools to search and to fetch."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from wordkiln.client import RemoteModel
from wordkiln.errors import InvalidInput, WordkilnError
from wordkiln.model import IndexModel

Index = IndexModel | RemoteModel

_MOST_HITS, _FETCHED_CHARS, _MOST_CHARS = 50, 20_000, 200_000
_READ_ONLY = ToolAnnotations(read_only_hint=True, open_world_hint=False)

_Name = Annotated[str | None, Field(description="The index. It may be left out if there is one.")]
_Filter = Annotated[
    dict[str, Any] | None,
    Field(description='For each kept field: a value, a list of them, or {"gte": 1, "lt": 9}.'),
]


def search_server(indexes: Mapping[str, Index]) -> MCPServer:
    """Return a server whose tools reach these indexes, and nothing else."""
    if not indexes:
        raise InvalidInput("There is no index to serve. Build one with `wordkiln index`.")
    listed = "; ".join(_describe(name, index) for name, index in indexes.items())
    server = MCPServer("wordkiln", version=version("wordkiln"), log_level="WARNING")

    @contextmanager
    def opened(name: str | None) -> Iterator[Index]:
        if name is None and len(indexes) == 1:
            [name] = indexes
        if name is None or name not in indexes:
            raise ToolError(f"Set model to one of: {', '.join(indexes)}.")
        try:
            yield indexes[name]
        except WordkilnError as error:
            raise ToolError(error.message) from error

    @server.tool(
        description="Find the passages that best answer a query. Cite one by its id, title, "
        f"section and page. The indexes are: {listed}.",
        annotations=_READ_ONLY,
    )
    def search(
        query: str,
        model: _Name = None,
        k: Annotated[int, Field(ge=1, le=_MOST_HITS, description="How many passages.")] = 5,
        passages: Annotated[int, Field(ge=1, description="The most from one document.")] = 2,
        filter: _Filter = None,
    ) -> dict[str, Any]:
        with opened(model) as index:
            hits = index.search(query, k, filter=filter, passages=passages)
        return {"results": [hit._asdict() for hit in hits]}

    @server.tool(
        description="Read a document by the id that search gave. A long one comes in parts: pass "
        "a hit's start to read from there, or a reply's next to go on.",
        annotations=_READ_ONLY,
    )
    def fetch(
        id: str,
        model: _Name = None,
        start: Annotated[int, Field(ge=0, description="The first character.")] = 0,
        length: Annotated[int, Field(ge=1, le=_MOST_CHARS)] = _FETCHED_CHARS,
    ) -> dict[str, Any]:
        with opened(model) as index:
            [document] = index.documents([id]).data
        size, end = len(document.text or ""), start + length
        part = {"text": document.text and document.text[start:end], "start": start, "size": size}
        return document._asdict() | part | {"next": end if end < size else None}

    return server


def _describe(name: str, index: Index) -> str:
    info = index.info()
    if info["kind"] != "index":
        raise InvalidInput(f"{name} is of the kind {info['kind']}; name an index.")
    return f"{name}, of {info['metrics']['documents']:,} documents"
