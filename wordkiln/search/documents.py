"""A segment's documents: their ids, kept fields, text and words.

A document is one or more passages in a row. Each passage has its range of `text`, and its
range of `tokens`: the words of the table `words`, unstemmed, and then `END`. Its tokens begin with
those of its title and headings. Its row of `citations` is a `Citation` in JSON, or is empty if its
stored text tells all of that.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import orjson

from wordkiln.jit.arrays import Arrays, Bytes, Counts, read_only
from wordkiln.search.kernels.matching import HIT_END
from wordkiln.search.kernels.tokens import Tokens
from wordkiln.search.packing import PackedText, PackedTokens
from wordkiln.search.results import Citation, Document, Hit
from wordkiln.text.analysis import MARKS, unmarked
from wordkiln.text.numerals import has_fractions
from wordkiln.text.streams import TOKEN_END, as_tokens
from wordkiln.text.tables import StringTable

_MARKED = re.compile(f"[{re.escape(MARKS)}]")

Labels = Iterator[tuple[str, list[str]]]


class DocumentStore:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.ids = StringTable.from_arrays("ids", arrays)
        self.words = StringTable.from_arrays("words", arrays)
        self.passages: Counts = read_only(arrays["passages"])
        """Document d has the passages from `passages[d]` up to `passages[d + 1]`."""
        self.tokens = read_only(arrays["tokens"]) if "tokens" in arrays else PackedTokens(arrays)
        self.token_bounds: Counts = read_only(arrays["tokens_bounds"])
        self.has_text = "text_bounds" in arrays
        self.field_names: list[str] = orjson.loads(arrays["field_names"].data)
        # Indexing a memoryview is several times faster than indexing an array.
        plain, self._text_bounds = _views(arrays, "text")
        self.text = PackedText(arrays) if "text_frames" in arrays else plain
        self._fields, self._field_bounds = _views(arrays, "fields")
        self.has_citations = "citations" in arrays
        self._citations, self._citation_bounds = _views(arrays, "citations")
        self.hashes: Counts | None = arrays.get("file_hashes")
        """In an index of a folder: the start of the SHA-256 of each document's file."""
        self._first_passages = self.passages.data

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def packed_tokens(self) -> Tokens:
        tokens = self.tokens
        return (tokens if isinstance(tokens, PackedTokens) else PackedTokens.of(tokens)).parts

    @cached_property
    def has_fractional_ids(self) -> bool:
        return has_fractions(self.ids.strings())

    def documents(self, rows: range | list[int], with_text: bool = True) -> list[Document]:
        ids = self.ids.select(np.array(rows, np.int64))
        texts = self.whole_texts(rows) if with_text else [None] * len(ids)
        return list(map(Document, ids, texts, self.fields(rows), self.titles(rows)))

    def titles(self, rows: range | list[int]) -> list[str | None]:
        stored = (self.stored_citation(self._first_passages[row]) for row in rows)
        return [citation.title if citation else None for citation in stored]

    def citation(self, row: int, passage: int) -> Citation:
        if stored := self.stored_citation(passage):
            return stored
        if not self.has_text:
            return Citation(None, [], None, None, None)
        before, own = self.texts([self._first_passages[row], passage], [passage, passage + 1])
        return Citation(None, [], None, len(before), len(before) + len(own))

    def contexts(self, passages: Iterable[int]) -> list[str]:
        """Return each passage's title and headings, a line for each."""
        stored = map(self.stored_citation, passages)
        return ["".join(f"{line}\n" for line in own.context) if own else "" for own in stored]

    def stored_citation(self, passage: int) -> Citation | None:
        if not self.has_citations:
            return None
        start, end = self._citation_bounds[passage : passage + 2]
        return Citation(*orjson.loads(self._citations[start:end])) if end > start else None

    def whole_texts(self, rows: range | list[int]) -> list[str | None]:
        chosen = np.array(rows, np.int64)
        return self.texts(self.passages[chosen].tolist(), self.passages[chosen + 1].tolist())

    def hits(
        self,
        labels: Labels,
        rows: list[int],
        scores: list[float],
        shown: list[int],
        relevances: list[float],
    ) -> list[Hit]:
        found = zip(rows, shown, scores, relevances, self.fields(rows), labels, strict=False)
        # This loop is a third of a short search's time, and Hit's own constructor is slower.
        texts, bounds, new, hits = self.text, self._text_bounds, tuple.__new__, []
        cited, firsts = self._citation_bounds, self._first_passages
        for row, at, score, own, fields, (id_, words) in found:
            text = (
                str(texts[bounds[at] : bounds[at + 1]], "utf-8", "replace")
                if self.has_text
                else None
            )
            place: Any
            if (
                text is None
                or at != firsts[row]
                or (self.has_citations and cited[at] < cited[at + 1])
            ):
                place = self.citation(row, at)
            else:
                place = None, [], None, 0, len(text)
            values: Any = id_, score, text, fields, words, *place, own
            hits.append(new(Hit, values))
        return hits

    def texts(self, firsts: range | list[int], lasts: range | list[int]) -> list[Any]:
        """Return the text from each first passage up to each last one; None where none is
        stored."""
        if not self.has_text:
            return [None] * len(firsts)
        text, bounds = self.text, self._text_bounds
        return [
            str(text[bounds[a] : bounds[b]], "utf-8", "replace")
            for a, b in zip(firsts, lasts, strict=True)
        ]

    def fields(self, rows: range | list[int]) -> list[dict[str, Any]]:
        if not self.field_names:
            return [{} for _ in rows]
        fields, bounds = self._fields, self._field_bounds
        return [orjson.loads(fields[bounds[row] : bounds[row + 1]]) for row in rows]

    @property
    def size(self) -> int:
        """The bytes of the documents' text, citations and fields."""
        return len(self.text) + len(self._citations) + len(self._fields)

    def bytes_of(self, rows: range | list[int], with_text: bool) -> int:
        """Return the size of some documents' text and fields."""
        chosen, size = np.array(rows, np.int64), 0
        spans = {
            "text": self.passages[[chosen, chosen + 1]],
            "fields": np.array([chosen, chosen + 1]),
        }
        for name in spans if with_text else ["fields"]:
            if f"{name}_bounds" in self.arrays:
                size += int(np.diff(self.arrays[f"{name}_bounds"][spans[name]], axis=0).sum())
        return size


def _views(arrays: Arrays, name: str) -> tuple[memoryview, memoryview]:
    values: Bytes = arrays.get(name, np.empty(0, np.uint8))
    return values.data, arrays.get(f"{name}_bounds", np.zeros(1, np.int64)).data


def read_labels(ids: Bytes, words: Bytes, has_marks: bool) -> Labels:
    """Return each hit's id and matched words, from the streams of `describe_hits`."""
    text = str(words.data, "utf-8")
    lists = [own.split(TOKEN_END) if own else [] for own in text.split(HIT_END)]
    if has_marks and _MARKED.search(text):
        lists = [*map(unmarked, lists)]
    return zip(as_tokens(ids), lists, strict=False)
