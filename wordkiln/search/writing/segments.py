"""Writing a segment's arrays, and choosing which segments to merge into it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

from wordkiln.jit.arrays import Array
from wordkiln.search.documents import DocumentStore
from wordkiln.search.fields.columns import Column
from wordkiln.search.fields.keys import index_fields
from wordkiln.search.segment import PART_STARTS, PASSAGE_KEYS, LiveSegment
from wordkiln.search.writing.drafts import Draft, Embedded, joined_documents, joined_vectors
from wordkiln.search.writing.inverting import Terms, find_terms, invert
from wordkiln.search.writing.packing import pack
from wordkiln.search.writing.spool import Workspace
from wordkiln.text.pipeline import TextPipeline
from wordkiln.vectors.exact import store_rows
from wordkiln.vectors.matrices import Storage

# Each segment is kept this many times the size of those after it, so there are few.
_GROWTH = 4
_MOST_DELETED = 0.3


@dataclass(frozen=True)
class SegmentWriter:
    pipeline: TextPipeline
    k1: float
    b: float
    stores_text: bool
    storage: Storage
    space: Workspace

    @classmethod
    def of(cls, spec: Mapping[str, Any], pipeline: TextPipeline, space: Workspace) -> Self:
        params, storage = spec["params"], spec.get("storage", "float32")
        return cls(pipeline, params["k1"], params["b"], params["store_text"], storage, space)

    def merge(self, drafts: Sequence[Draft], known: Mapping[str, Column]) -> dict[str, Array]:
        """Return the arrays of one segment with the drafts' documents, in order."""
        arrays, _ = self.index(joined_documents(drafts, self.stores_text, self.space), known)
        vectors = {name: joined_vectors(drafts, name, self.space) for name in drafts[0].vectors}
        return self.finish(arrays, vectors)

    def index(
        self, store: DocumentStore, known: Mapping[str, Column]
    ) -> tuple[dict[str, Array], Terms]:
        """Return a store's arrays with its postings and filter keys, and its terms.

        `known` has the fields' types in earlier segments.
        """
        terms = find_terms(store, self.pipeline)
        arrays = dict(store.arrays) | invert(store, terms, self.k1, self.b, self.space)
        if store.field_names:
            arrays |= index_fields(store, known, partial(self.space.report, "indexing fields"))
        return arrays, terms

    def finish(self, arrays: dict[str, Array], vectors: Mapping[str, Embedded]) -> dict[str, Array]:
        for prefix, (rows, starts, keys) in vectors.items():
            arrays |= {prefix + name: own for name, own in store_rows(rows, self.storage).items()}
            if keys is not None:
                arrays |= {PART_STARTS: starts, PASSAGE_KEYS: keys}
        return pack(arrays, self.stores_text, self.space)


class MergePolicy(NamedTuple):
    """Sizes count tokens and documents."""

    least: float = 512
    """A segment of up to this size is merged however little follows it."""
    most: float = math.inf
    """The most that may be rewritten."""
    clusters: bool = False
    """Whether a segment with an approximate index may be, which then needs a new one."""
    everything: bool = False

    def first_to_merge(self, live: Sequence[LiveSegment], added: int) -> int:
        """Return how many segments stay as they are, when new documents of some size follow."""
        first, size = len(live), 0
        for at in reversed(range(len(live))):
            own = live[at]
            total = sum(each.tokens + each.documents for each in live[at:])
            if total > self.most or (own.segment.is_clustered and not self.clusters):
                break
            # Merging the first segment would store a second copy of most of the index.
            least = self.least if at else min(self.least, MergePolicy().least)
            is_small = first == at + 1 and total - size <= max(least, _GROWTH * (size + added))
            if (
                self.everything
                or is_small
                or own.documents < (1 - _MOST_DELETED) * len(own.segment)
            ):
                first, size = at, total
        return first
