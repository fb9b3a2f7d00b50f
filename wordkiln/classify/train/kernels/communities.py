"""Louvain's local moves (Blondel et al. 2008), which raise a graph's modularity.

With weights that add up to 1, moving a node into a community gains its edges' weight to that
community, less `resolution` × its own degree × the community's.
"""

import numpy as np

from wordkiln.jit.arrays import Counts, Doubles, Floats
from wordkiln.jit.decorators import kernel

_MOST_ROUNDS = 30


@kernel
def move_nodes(
    starts: Counts, others: Counts, weights: Doubles, resolution: float, order: Counts, of: Counts
) -> None:
    """Move each node to its best community in `of`, until few move. The graph is in CSR form."""
    degrees, totals, links = np.zeros(len(of)), np.zeros(len(of)), np.zeros(len(of))
    for node in range(len(of)):
        for edge in range(starts[node], starts[node + 1]):
            degrees[node] += weights[edge]
        totals[of[node]] += degrees[node]
    for _ in range(_MOST_ROUNDS):
        moved = 0
        for node in order:
            own, pull = of[node], resolution * degrees[node]
            totals[own] -= degrees[node]
            for edge in range(starts[node], starts[node + 1]):
                links[of[others[edge]]] += weights[edge] * (others[edge] != node)
            best, most = own, links[own] - pull * totals[own] + 1e-15
            for edge in range(starts[node], starts[node + 1]):
                other = of[others[edge]]
                if links[other] - pull * totals[other] > most:
                    best, most = other, links[other] - pull * totals[other]
            for edge in range(starts[node], starts[node + 1]):
                links[of[others[edge]]] = 0
            totals[best] += degrees[node]
            of[node], moved = best, moved + (best != own)
        if moved <= len(of) // 1000:
            break


@kernel
def add_by_group(sums: Floats, rows: Floats, groups: Counts) -> None:
    """Add each row to its group's sum. A negative group is none."""
    for row, group in enumerate(groups):
        for at in range(rows.shape[1] if group >= 0 else 0):
            sums[group, at] += rows[row, at]
