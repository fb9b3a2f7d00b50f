"""bm25s and tantivy, each in its fastest mode."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import bm25s
import tantivy
from Stemmer import Stemmer

_STEMMER = Stemmer("english")


def english_tokens(texts: list[str], *, as_ids: bool = False) -> Any:
    return bm25s.tokenize(
        texts, stopwords="en", stemmer=_STEMMER, return_ids=as_ids, show_progress=False
    )


@dataclass(frozen=True)
class Bm25s:
    index: Any

    @classmethod
    def build(cls, corpus: Path, folder: Path) -> Self:
        lines = corpus.read_text(encoding="utf-8").splitlines()
        index = bm25s.BM25(backend="numba")
        index.index(english_tokens(lines, as_ids=True), show_progress=False)
        index.save(folder, corpus=lines, show_progress=False)
        return cls(index)

    def search(self, queries: list[str]) -> Any:
        return self.index.retrieve(english_tokens(queries), k=10, n_threads=1, show_progress=False)


def english_analyzer() -> Any:
    analyzer, filters = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()), tantivy.Filter
    return analyzer.filter(filters.lowercase()).filter(filters.stemmer("english")).build()


class Tantivy:
    def __init__(self, corpus: Path, folder: Path, threads: int, with_ids: bool = False) -> None:
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("text", stored=True, tokenizer_name="english")
        if with_ids:
            schema.add_text_field("id", stored=True, tokenizer_name="raw")
        folder.mkdir()
        self._index = tantivy.Index(schema.build(), str(folder))
        self._analyzer = english_analyzer()
        self._index.register_tokenizer("english", self._analyzer)
        writer = self._index.writer(500_000_000, threads)
        with corpus.open(encoding="utf-8") as lines:
            for row, line in enumerate(lines):
                fields = {"text": line, "id": str(row)} if with_ids else {"text": line}
                writer.add_document(tantivy.Document(**fields))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()

    def search(self, queries: list[str], typos: bool = False) -> Any:
        """Search by any term, or for a phrase in quotes. With `typos`, unknown terms are fuzzy."""
        searcher, schema, query = self._index.searcher(), self._index.schema, tantivy.Query

        def one(term: str) -> Any:
            if typos and not searcher.doc_freq("text", term):
                return query.fuzzy_term_query(schema, "text", term, 1 + (len(term) >= 8))
            return query.term_query(schema, "text", term, "freq")

        def parse(text: str) -> Any:
            terms = self._analyzer.analyze(text)
            if text.startswith('"'):
                return query.phrase_query(schema, "text", terms)
            return query.boolean_query([(tantivy.Occur.Should, one(term)) for term in terms])

        return [searcher.search(parse(text), 10, count=False).hits for text in queries]
