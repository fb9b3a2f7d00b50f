"""Writing documents in the form that `search.documents` reads."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from wordkiln.core.context import Monitor, Progress
from wordkiln.jit.arrays import Array, Bytes, Counts, Ids
from wordkiln.jit.strings import END
from wordkiln.search.documents import DocumentStore
from wordkiln.search.writing.spool import RaggedSpool, Spool, row_ranges
from wordkiln.text.kernels.word_ids import renumber
from wordkiln.text.streams import Spans
from wordkiln.text.tables import Interner

_MOST_FIELDS = 200


class Rows(NamedTuple):
    """Rows of any length, end to end."""

    values: Array
    sizes: Counts

    @classmethod
    def of(cls, rows: list[bytes]) -> "Rows":
        sizes = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls(np.frombuffer(b"".join(rows), np.uint8), sizes)


class Chunk(NamedTuple):
    """A batch of documents, with its own numbering of words."""

    ids: Spans
    passages: Counts
    """The number of passages in each document."""
    words: Spans
    tokens: Ids
    text: Rows | None
    citations: Rows | None
    fields: Rows | None
    hashes: Counts | None = None


class Collection:
    """A writer of the document store. Only the ids and the distinct words stay in memory."""

    def __init__(self, scratch: Path | None, field_names: list[str], has_text: bool) -> None:
        self.ids, self._words = Interner(), Interner()
        self._field_names = dict.fromkeys(field_names)
        self._passages, self._passage_count = Spool(scratch, np.int64), 0
        self._passages.append(np.zeros(1))
        self._tokens = RaggedSpool(scratch, np.int32)
        self._text = RaggedSpool(scratch, np.uint8) if has_text else None
        self._citations = RaggedSpool(scratch, np.uint8)
        self._fields = RaggedSpool(scratch, np.uint8)
        self._hashes = Spool(scratch, np.int64)

    def name_fields(self, names: Iterable[str]) -> None:
        """Make more fields filterable, such as those of an article, up to a limit."""
        for name in names:
            if len(self._field_names) < _MOST_FIELDS:
                self._field_names[name] = None

    def add(self, chunk: Chunk) -> Ids:
        """Add a chunk, and return the row of each id. A repeated id gets its first row."""
        renumber(chunk.tokens, self._words.add(chunk.words))
        self._tokens.append(chunk.tokens, np.diff(np.flatnonzero(chunk.tokens == END), prepend=-1))
        self._passages.append(self._passage_count + np.cumsum(chunk.passages))
        self._passage_count += int(chunk.passages.sum())
        if self._text and chunk.text:
            self._text.append(*chunk.text)
        blank = Rows(np.empty(0, np.uint8), np.zeros(chunk.passages.sum(), np.int64))
        self._citations.append(*(chunk.citations or blank))
        self._fields.append(*(chunk.fields or Rows.of([b"{}"] * len(chunk.passages))))
        self._hashes.append(np.zeros(len(chunk.passages)) if chunk.hashes is None else chunk.hashes)
        return self.ids.add(chunk.ids)

    def copy(self, store: DocumentStore, kept: Array, monitor: Monitor) -> None:
        """Add the documents of a store that the mask `kept` marks, with only their words."""
        ids, words = Spans.of(store.ids.parts[0].copy()), Spans.of(store.words.parts[0].copy())
        for first, last in row_ranges(store.token_bounds[store.passages]):
            monitor.report(Progress("merging", first / len(store)))
            some, counts = kept[first:last], np.diff(store.passages[first : last + 1])
            start, passages = int(store.passages[first]), np.repeat(some, counts)
            tokens = _select(store, "tokens", start, passages).values
            used = np.zeros(len(words.starts) + 1, bool)
            used[tokens] = True
            renumber(tokens, np.cumsum(used, dtype=np.int32) - 1)
            text = _select(store, "text", start, passages) if self._text else None
            fields = _select(store, "fields", first, some) if store.field_names else None
            cited = _select(store, "citations", start, passages) if store.has_citations else None
            own_ids = ids.select(first + np.flatnonzero(some))
            own_words = words.select(used[:-1])
            hashes = None if store.hashes is None else store.hashes[first:last][some]
            self.add(Chunk(own_ids, counts[some], own_words, tokens, text, cited, fields, hashes))

    def finish(self) -> DocumentStore:
        names: Bytes = np.frombuffer(orjson.dumps([*self._field_names]), np.uint8)
        arrays = {"passages": self._passages.array(), "field_names": names}
        arrays |= self.ids.finish().arrays("ids") | self._words.finish().arrays("words")
        if (hashes := self._hashes.array()).any():
            arrays["file_hashes"] = hashes
        for name, spool in {
            "tokens": self._tokens,
            "text": self._text,
            "citations": self._citations if self._citations.values.size else None,
            "fields": self._fields if self._field_names else None,
        }.items():
            if spool:
                arrays |= {name: spool.values.array(), f"{name}_bounds": spool.bounds.array()}
        return DocumentStore(arrays)


def _select(store: DocumentStore, name: str, first: int, kept: Array) -> Rows:
    bounds = store.arrays[f"{name}_bounds"][first : first + len(kept) + 1]
    sizes = np.diff(bounds)
    some = slice(int(bounds[0]), int(bounds[-1]))
    if name == "text":
        values: Array = np.frombuffer(store.text[some], np.uint8)
    else:
        values = (store.tokens if name == "tokens" else store.arrays[name])[some]
    return Rows(values[np.repeat(kept, sizes)], sizes[kept])
