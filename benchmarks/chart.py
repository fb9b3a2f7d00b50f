"""Ratios of speed, as an SVG bar chart."""

import math
from collections.abc import Sequence
from html import escape

from benchmarks.harness import Figure

_LABELS, _BARS, _ROW = 560, 300, 22


def chart(figures: Sequence[Figure]) -> str:
    speeds = [figure for figure in figures if figure.unit != "MB"]
    longest = math.log(max([10, *(figure.ratio for figure in speeds)]))
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LABELS + _BARS + 60}" '
        f'height="{_ROW * (len(speeds) + 2)}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{_LABELS}" y="20" font-weight="bold">Times as fast (logarithmic)</text>',
    ]
    for row, figure in enumerate(speeds, 2):
        y, length = row * _ROW, _BARS * max(0, math.log(figure.ratio)) / longest
        label = escape(f"{figure.work} · {figure.peer}".replace("`", ""))
        lines += [
            f'<text x="{_LABELS - 8}" y="{y}" text-anchor="end">{label}</text>',
            f'<rect x="{_LABELS}" y="{y - 12}" width="{length:.0f}" height="15" fill="#c2551f"/>',
            f'<text x="{_LABELS + length + 6:.0f}" y="{y}">{figure.ratio:.1f}×</text>',
        ]
    return "\n".join([*lines, "</svg>\n"])
