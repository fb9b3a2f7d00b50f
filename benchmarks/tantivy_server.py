"""The peer for writes: tantivy behind FastAPI. A write replies once it is committed and served."""

import asyncio
import os
from typing import Any

import tantivy
from fastapi import FastAPI
from pydantic import BaseModel

from benchmarks.search_peers import english_analyzer

app = FastAPI()
index = tantivy.Index.open(os.environ["INDEX"])
index.register_tokenizer("english", english_analyzer())
index.config_reader("manual")
writer, committing = index.writer(50_000_000, 1), asyncio.Lock()
waiting: list[dict[str, str]] = []


class Write(BaseModel):
    documents: list[dict[str, str]]


def commit(documents: list[dict[str, str]]) -> None:
    for document in documents:
        writer.delete_documents_by_term("id", document["id"])
        writer.add_document(tantivy.Document(**document))
    writer.commit()
    index.reload()


@app.post("/documents")
async def write(body: Write, shared: bool = False) -> dict[str, int]:
    """With `shared`, the writes that arrive during one commit make up the next."""
    own = waiting if shared else []
    own += body.documents
    async with committing:
        if any(document is body.documents[0] for document in own):
            batch, own[:] = [*own], []
            await asyncio.to_thread(commit, batch)
    return {"added": len(body.documents)}


@app.get("/search")
async def search(q: str) -> dict[str, Any]:
    searcher = index.searcher()
    hits = searcher.search(index.parse_query(q, ["text"]), 10, count=False).hits
    return {"results": [searcher.doc(address).to_dict() for _, address in hits]}
