"""A segment: some documents with their own terms, postings, filter keys and vectors.

A segment never changes, so versions share it. What a version has deleted from it is kept apart.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wordkiln.jit.arrays import Array, Arrays, Bytes, Counts, Ids, read_only
from wordkiln.runtime.pacing import pause
from wordkiln.search.documents import DocumentStore
from wordkiln.search.fields.keys import Keys, index_fields
from wordkiln.search.kernels.cosines import Vectors
from wordkiln.search.kernels.queries import SEGMENT
from wordkiln.search.kernels.spelling import sketch_strings
from wordkiln.search.kernels.tokens import unpack_tokens
from wordkiln.search.roles import Roles
from wordkiln.text.kernels.word_ids import merge_counts
from wordkiln.text.streams import Spans
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.text.word_finder import WordFinder
from wordkiln.vectors.copies import under
from wordkiln.vectors.ivf import EFFORTS, open_search
from wordkiln.vectors.matrices import kernel_parts

PASSAGE_PREFIX, PART_PREFIX = "passage_", "part_"
"""The prefixes of the word table's vectors, and of the pretrained encoder's."""
PART_STARTS, PASSAGE_KEYS = "part_starts", "part_keys"
KEY_BYTES = 16

_POSTINGS = ("starts", "runs", "small", "large")
_ROWS_AT_ONCE = 4096
_NOTHING = read_only(np.empty(0, np.int64))

Sketched = tuple[Bytes, Counts, int, Ids]
"""Strings as `kernels.spelling` scans them."""


class Table:
    """A segment's vectors from one model. A passage has one row, or one for each of its parts."""

    def __init__(self, own: Arrays, passages: Counts) -> None:
        self.index, self._stored_starts = open_search(own), own.get("starts")
        self.rows = self.index.table
        self.vectors: Vectors = kernel_parts(self.rows), read_only(own["norms"])
        self.bounds: Counts = read_only(self.starts[passages]) if "starts" in own else passages
        """Document d has the rows from `bounds[d]` up to `bounds[d + 1]`."""

    @cached_property
    def starts(self) -> Counts:
        """Passage p has the rows from `starts[p]` up to `starts[p + 1]`."""
        stored = self._stored_starts
        return read_only(np.arange(len(self.rows) + 1) if stored is None else stored)

    @cached_property
    def owners(self) -> Ids:
        """The document of each row."""
        return np.arange(len(self.bounds) - 1, dtype=np.int32).repeat(np.diff(self.bounds))


class Segment:
    def __init__(self, arrays: Arrays, roles: Roles) -> None:
        self.arrays = arrays
        self.store = store = DocumentStore(arrays)
        self.vocabulary = Vocabulary.from_arrays(arrays)
        self.finder = WordFinder(self.vocabulary)
        self.roles = roles.of(self.vocabulary)
        self.word_terms: Ids = read_only(arrays["word_terms"])
        self.frequencies: Counts = read_only(arrays["vocab_document_frequencies"])
        self.postings: Any = tuple(read_only(arrays[f"postings_{name}"]) for name in _POSTINGS)
        self.norms = read_only(arrays["postings_norms"])
        self.names = (*store.ids.parts[:2], *store.words.parts[:2])
        self.tokens = len(store.tokens) - int(store.passages[-1])
        self.tables = {
            prefix: Table(under(arrays, prefix), store.passages)
            for prefix in (PASSAGE_PREFIX, PART_PREFIX)
            if f"{prefix}norms" in arrays
        }
        self.is_clustered = any(prefix + EFFORTS in arrays for prefix in self.tables)
        """Whether it has an approximate index, which only a job can build."""

    def __len__(self) -> int:
        return len(self.norms)

    @cached_property
    def keys(self) -> Keys:
        """Release 0.2.0 stored no types, so its indexes' keys are made again from their fields."""
        is_stored = "field_types" in self.arrays
        return Keys(self.arrays if is_stored else index_fields(self.store, {}, lambda _: pause()))

    @cached_property
    def sketched_words(self) -> Sketched:
        text, bounds, _ = self.store.words.parts
        return text, bounds, 1, sketch_strings(text, bounds, 1)

    @cached_property
    def sketched_terms(self) -> Sketched:
        text, bounds = self.finder.parts[:2]
        return text, bounds, 0, sketch_strings(text, bounds, 0)

    @cached_property
    def words(self) -> int:
        """The number of tokens that are neither common nor extra forms."""
        return int(self.arrays["vocab_counts"][self.roles <= SEGMENT].sum())

    @property
    def terms(self) -> Spans:
        text, bounds = self.vocabulary.text.copy(), self.vocabulary.bounds.copy()
        return Spans(text, bounds[:-1], bounds[1:])

    def terms_in(self, rows: Array) -> tuple[Ids, Counts]:
        """Return the term of each token of some documents, and the row that has it."""
        store = self.store
        starts, ends = (store.token_bounds[store.passages[at]] for at in (rows, rows + 1))
        words = unpack_tokens(store.packed_tokens, starts, ends)
        return self.word_terms[words[words >= 0]], rows.repeat(ends - starts)[words >= 0]


@dataclass(frozen=True)
class LiveSegment:
    """A segment, less the documents that a version has deleted from it."""

    segment: Segment
    documents: int
    passages: int
    tokens: int
    lost_words: int = 0
    alive: Array | None = None
    """The mask of the documents that are left, unless all are."""
    lost: tuple[Counts, Counts] = field(default=(_NOTHING, _NOTHING))
    """The deleted documents' terms in rising order, and how many of those documents have each."""

    @classmethod
    def of(cls, segment: Segment) -> "LiveSegment":
        return cls(segment, len(segment), int(segment.store.passages[-1]), segment.tokens)

    @property
    def words(self) -> int:
        return self.segment.words - self.lost_words

    @property
    def mask(self) -> Array:
        return np.ones(len(self.segment), bool) if self.alive is None else self.alive

    def without(self, rows: Array) -> "LiveSegment":
        """Return the segment less some more documents, which must be alive and distinct."""
        segment, store = self.segment, self.segment.store
        tokens, words, lost = self.tokens, self.lost_words, self.lost
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            terms, owners = segment.terms_in(rows[start : start + _ROWS_AT_ONCE])
            tokens -= len(terms)
            words += int(np.count_nonzero(segment.roles[terms] <= SEGMENT))
            pairs = np.sort(terms.astype(np.int64) << 32 | owners)
            held = pairs[np.diff(pairs, prepend=-1) > 0] >> 32
            merged = merge_counts(*lost, *np.unique(held, return_counts=True))
            lost = read_only(merged[0]), read_only(merged[1])
        passages = self.passages - int((store.passages[rows + 1] - store.passages[rows]).sum())
        alive = self.mask.copy()
        alive[rows] = False
        return LiveSegment(
            segment, self.documents - len(rows), passages, tokens, words, alive, lost
        )
