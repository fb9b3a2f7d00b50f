"""The optional IVF index: a search reads only the rows of its nearest centroids."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordkiln.jit.arrays import Arrays, read_only
from wordkiln.vectors.exact import QUERIES_PER_PASS, ExactSearch, Hits, Search, as_hits, skip_lists
from wordkiln.vectors.kernels.ivf import Centroids, scan_clusters
from wordkiln.vectors.kernels.residual_products import BLOCK, DIMS_PER_WORD
from wordkiln.vectors.matrices import kernel_parts

EFFORTS = "cluster_efforts"
TUNED_K = 10

# What the parts of a search cost, in rows of a lone exact scan.
_FIXED_COST, _ESTIMATE_COST, _SCORE_COST = 3000, 0.4, 50
# Up to this many searches share an exact pass for the cost of one.
_FREE_RIDERS = 8


class Effort(NamedTuple):
    """The nprobe of a search, and how many rows of those clusters it then scores exactly."""

    probes: int
    depth: int


class ClusteredSearch(ExactSearch):
    """A point between the rows, such as an analogy's or a text's, takes more effort than a row
    does for the same recall. An effort of no probes leaves such searches exact."""

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays)
        self._centres = open_centres(arrays)
        names = "starts", "rows", "codes", "factors", "rotation"
        self._members = tuple(read_only(arrays[f"cluster_{name}"]) for name in names)
        self.clusters = len(arrays["cluster_centres"])
        self._at_rows, self._between_rows = map(Effort._make, arrays[EFFORTS].tolist())

    def run(self, searches: Sequence[Search]) -> list[Hits]:
        """Run each search on the IVF index if that is quicker than its share of an exact pass."""
        efforts = {
            place: effort
            for place, search in enumerate(searches)
            if (effort := self._effort(search)) and self.beats_scanning(effort, len(searches))
        }
        found = self.probe([searches[place] for place in efforts], list(efforts.values()))
        answers = {
            place: hits
            for place, hits in zip(efforts, found, strict=True)
            if len(hits.rows) == searches[place].k
        }
        if rest := [place for place in range(len(searches)) if place not in answers]:
            answers.update(zip(rest, super().run([searches[place] for place in rest]), strict=True))
        return [answers[place] for place in range(len(searches))]

    def probe(self, searches: Sequence[Search], efforts: Sequence[Effort]) -> list[Hits]:
        """Run unfiltered cosine searches, each with exactly its effort."""
        found: list[Hits] = []
        for start in range(0, len(searches), QUERIES_PER_PASS):
            some = searches[start : start + QUERIES_PER_PASS]
            directions = np.array([search.direction for search in some], np.float32)
            limits = [(self._size(search), *efforts[at]) for at, search in enumerate(some, start)]
            index = self._vectors, self._norms, self._centres, self._members
            found += as_hits(
                *scan_clusters(*index, directions, np.array(limits, np.int64), *skip_lists(some))  # type: ignore[arg-type]
            )
        return found

    def beats_scanning(self, effort: Effort, waiting: int = 1) -> bool:
        rows = len(self._norms)
        estimates = rows * min(effort.probes / self.clusters, 1)
        cost = self.clusters + _ESTIMATE_COST * estimates + _SCORE_COST * effort.depth
        return _FIXED_COST + cost < rows / min(waiting, _FREE_RIDERS)

    def warm_up(self) -> None:
        self.probe([Search(np.zeros(self.table.shape[1], np.float32), 1)], [Effort(1, 1)])

    def _effort(self, search: Search) -> Effort | None:
        restricted = search.within is not None or search.limit is not None
        if search.exact or restricted or search.positives is not None:
            return None
        if self._is_at_a_row(search):
            effort = self._at_rows
        elif search.direction.any():
            effort = self._between_rows
        else:
            return None
        if not effort.probes:
            return None
        # Excluded rows may all be among the nearest. Efforts allow for a query's own few words.
        times = (search.k + len(search.excluded) + max(len(search.own) - 3, 0)) / TUNED_K
        if times <= 1:
            return effort
        return Effort(round(effort.probes * times**0.5), round(effort.depth * times))

    def _is_at_a_row(self, search: Search) -> bool:
        if len(search.own) != 1:
            return False
        [row] = search.own
        return bool(self.table[row].dot(search.direction) > 0.999 * self._norms[row])


def open_search(arrays: Arrays) -> ExactSearch:
    """Return the IVF or exact search of a table. Release 0.1.0's graph index is not read."""
    return ClusteredSearch(arrays) if EFFORTS in arrays else ExactSearch(arrays)


def residual_shape(size: int, dim: int) -> tuple[int, int, int, int]:
    return -(-size // BLOCK), -(-dim // DIMS_PER_WORD), BLOCK, 4


def open_centres(arrays: Arrays) -> Centroids:
    mean, codes, steps, biases = (
        read_only(arrays[f"cluster_centre_{name}"]) for name in ("mean", "codes", "steps", "biases")
    )
    return mean, (codes, steps, biases), kernel_parts(arrays["cluster_centres"])
