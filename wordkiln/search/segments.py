"""The segments of one version, as one collection.

Rows are numbered through the segments in order, deleted documents included. Statistics leave those
documents out, so BM25 scores as it would in a fresh build.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np

from wordkiln.errors import NotFound
from wordkiln.jit.arrays import Array, Bytes, Counts, Ids, read_only
from wordkiln.search.documents import DocumentStore
from wordkiln.search.fields.columns import Column, combined
from wordkiln.search.kernels.matching import Words
from wordkiln.search.kernels.postings import Norms
from wordkiln.search.kernels.queries import FREQUENCY, add_statistics
from wordkiln.search.results import Document
from wordkiln.search.segment import LiveSegment, Segment
from wordkiln.text.numerals import other_spelling
from wordkiln.text.streams import TOKEN_END, Spans, as_stream
from wordkiln.text.vocabulary import Vocabulary

_EVERY_ROW = read_only(np.empty(0, np.uint8))


class View(NamedTuple):
    """A segment in its place in a version, with what the kernels take."""

    number: int
    first: int
    end: int
    segment: Segment
    alive: Array | None
    words: Words
    norms: Norms

    def mask(self, allowed: Array | None) -> Bytes:
        """Return its rows that may be hits, or an empty array if all may."""
        own = self.alive if allowed is None else allowed[self.first : self.end]
        return _EVERY_ROW if own is None else read_only(own.view(np.uint8))


class Lookup(NamedTuple):
    """Some terms' numbers in each segment, and their statistics in all of them."""

    numbers: Ids
    statistics: Counts

    @property
    def frequencies(self) -> Counts:
        return self.statistics[:, FREQUENCY]


class Segments:
    def __init__(self, live: Sequence[LiveSegment], k1: float, b: float) -> None:
        self.live, self._k1, self._b = live, k1, b
        *self.firsts, self.size = accumulate((len(each.segment) for each in live), initial=0)
        self.documents = sum(each.documents for each in live)
        self.passages = sum(each.passages for each in live)
        self.tokens = sum(each.tokens for each in live)
        self.stores = [each.segment.store for each in live]
        self.has_text = self.stores[0].has_text
        self.field_names = [*{name: None for store in self.stores for name in store.field_names}]

    def replaced(self, live: Sequence[LiveSegment]) -> "Segments":
        return Segments(live, self._k1, self._b)

    @cached_property
    def views(self) -> list[View]:
        views = []
        for number, (first, live) in enumerate(zip(self.firsts, self.live, strict=True)):
            segment, store = live.segment, live.segment.store
            tokens = store.packed_tokens, store.token_bounds, store.passages
            words = *tokens, segment.word_terms, segment.roles, first
            end = first + len(segment)
            views.append(View(number, first, end, segment, live.alive, words, self._norms(segment)))
        return views

    def _norms(self, segment: Segment) -> Norms:
        """A segment stores norms for its own mean length, and these are linear in them."""
        scale = 1.0
        if segment.tokens and self.tokens:
            scale = segment.tokens * self.documents / (len(segment) * self.tokens)
        shift = self._k1 * (1 - self._b) * (1 - scale)
        return segment.norms, np.float32(shift), np.float32(scale)

    def mask(self) -> Array:
        """Return a new mask of the rows that are not deleted."""
        return np.concatenate([each.mask for each in self.live])

    @cached_property
    def live_rows(self) -> Sequence[int]:
        if self.documents == self.size:
            return range(self.size)
        return np.flatnonzero(self.mask()).data

    def locate(self, row: int) -> tuple[Segment, int]:
        """Return a row's segment, and its row there."""
        number = bisect_right(self.firsts, row) - 1
        return self.live[number].segment, row - self.firsts[number]

    def by_store(self, rows: Iterable[int]) -> Iterator[tuple[DocumentStore, list[int]]]:
        """Yield the runs of rows that lie in one segment, as its own rows."""
        for after, run in groupby(rows, lambda row: bisect_right(self.firsts, row)):
            yield self.stores[after - 1], [row - self.firsts[after - 1] for row in run]

    def look_up(self, terms: Spans) -> Lookup:
        numbers = np.empty((len(self.live), len(terms.starts)), np.int32)
        statistics, before = np.zeros((len(terms.starts), 3), np.int64), 0
        for at, live in enumerate(self.live):
            own = live.segment.finder.parts, live.segment.frequencies, live.segment.roles
            add_statistics(*own, live.lost, before, *terms, numbers[at], statistics)
            before += len(live.segment.roles)
        return Lookup(numbers, statistics)

    def look_up_all(self, terms: Iterable[str]) -> Lookup:
        return self.look_up(Spans.of(as_stream(terms)))

    def find(self, ids: list[str]) -> Ids:
        """Return each id's row, or -1."""
        spans = Spans.of(as_stream("" if TOKEN_END in id_ else id_ for id_ in ids))
        rows = np.full(len(ids), -1, np.int32)
        for first, live in zip(self.firsts, self.live, strict=True):
            own = live.segment.store.ids.find(spans)
            is_held = own >= 0 if live.alive is None else (own >= 0) & live.alive[own.clip(0)]
            np.copyto(rows, first + own, where=is_held)
        return rows

    def as_stored(self, ids: list[str]) -> list[str]:
        """Return the ids, with `1` for `1.0` or the reverse wherever only that one is held."""
        others = [*map(other_spelling, ids)]
        if others == ids or not (is_held := self.find(others) >= 0).any():
            return ids
        if self.has_fractional_ids:
            return ids
        is_other = is_held & (self.find(ids) < 0)
        return [
            other if use else id_ for id_, other, use in zip(ids, others, is_other, strict=True)
        ]

    @property
    def has_fractional_ids(self) -> bool:
        return any(store.has_fractional_ids for store in self.stores)

    def rows(self, ids: list[str], param: str) -> list[int]:
        rows: list[int] = self.find(ids).tolist()
        if min(rows, default=0) < 0:
            rows = self.find(self.as_stored(ids)).tolist()
        for id_, row in zip(ids, rows, strict=True):
            if row < 0:
                like = "".join(
                    f", and look like {it[:200]!r}" for it in self.ids(self.live_rows[:1])
                )
                raise NotFound(
                    f"No document has the id {id_[:200]!r}. Ids are matched as written{like}.",
                    param=param,
                    code="unknown_document",
                )
        return rows

    def ids(self, rows: Iterable[int]) -> list[str]:
        runs = self.by_store(rows)
        return [id_ for store, own in runs for id_ in store.ids.select(np.array(own, np.int64))]

    def read(self, rows: Iterable[int], with_text: bool = True) -> list[Document]:
        return [
            each for store, own in self.by_store(rows) for each in store.documents(own, with_text)
        ]

    def file_hashes(self, rows: Iterable[int]) -> dict[str, int]:
        """Return the hash of each document's file by its id, or 0 where there is none."""
        found: dict[str, int] = {}
        for store, own in self.by_store(rows):
            hashes = [0] * len(own) if store.hashes is None else store.hashes[own].tolist()
            found |= zip(store.ids.select(np.array(own, np.int64)), hashes, strict=True)
        return found

    def without(self, rows: Array) -> "Segments":
        """Return the segments less some distinct rows. Any row of -1 is ignored."""
        owners, live = np.searchsorted(self.firsts, rows, "right") - 1, [*self.live]
        for at in {*owners.tolist()} - {-1}:
            live[at] = live[at].without(rows[owners == at] - self.firsts[at])
        return self.replaced(live)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The type of each field that has had a value."""
        found: dict[str, Column] = {}
        for segment in (each.segment for each in self.live if each.segment.store.field_names):
            for name, own in zip(segment.store.field_names, segment.keys.columns, strict=True):
                if not own.is_empty:
                    found[name] = combined(found[name], own) if name in found else own
        return found

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The terms by falling count. Unless there is one whole segment, they are counted now."""
        if len(self.live) == 1 and self.documents == self.size:
            return self.live[0].segment.vocabulary
        totals = Counter[str]()
        for live in self.live:
            own = live.segment.vocabulary
            lost = live.segment.terms_in(np.flatnonzero(~live.mask))[0]
            counts = live.segment.arrays["vocab_counts"] - np.bincount(lost, minlength=len(own))
            totals.update(dict(zip(own.words(), counts.tolist(), strict=True)))
        terms = sorted(sorted(+totals), key=totals.__getitem__, reverse=True)
        frequencies = self.look_up_all(terms).frequencies
        return Vocabulary.build(terms, [totals[t] for t in terms], frequencies, self.documents)
