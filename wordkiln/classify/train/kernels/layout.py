"""Laying a graph out in the plane, as LargeVis does (Tang et al. 2016).

Each edge pulls its ends together, to raise ln(1 / (1 + d²)). A few random nodes push each end away,
to raise ln(d² / (1 + d²)).
"""

import numpy as np

from wordkiln.jit.arrays import Floats, Ids
from wordkiln.jit.decorators import kernel

_EPOCHS, _PUSHES, _LONGEST_STEP = 60, 3, 4.0


@kernel
def lay_out(points: Floats, neighbors: Ids) -> None:
    state = 1
    for epoch in range(_EPOCHS):
        rate = 1 - epoch / _EPOCHS
        for node in range(len(points)):
            for neighbor in neighbors[node]:
                other = neighbor
                for push in range(_PUSHES + 1):
                    x, y = points[node, 0] - points[other, 0], points[node, 1] - points[other, 1]
                    square = x * x + y * y
                    force = 2 / ((0.01 + square) * (1 + square)) if push else -2 / (1 + square)
                    points[node, 0] += rate * min(max(force * x, -_LONGEST_STEP), _LONGEST_STEP)
                    points[node, 1] += rate * min(max(force * y, -_LONGEST_STEP), _LONGEST_STEP)
                    state = state * 6364136223846793005 + 1442695040888963407
                    other = np.int32((state >> 33 & 0x7FFFFFFF) * len(points) >> 31)
