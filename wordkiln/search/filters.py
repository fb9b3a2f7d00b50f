"""Finding and counting the documents whose kept fields have given values."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array
from wordkiln.search.fields.columns import Column
from wordkiln.search.fields.conditions import key_ranges
from wordkiln.search.fields.keys import EMPTY, LAST, NUMBER, OTHER, SPELLING, items_of, keys_of
from wordkiln.search.results import Facet
from wordkiln.search.segment import Segment
from wordkiln.search.segments import Segments


def passing(segments: Segments, conditions: Mapping[str, Any]) -> Array:
    """Return the mask of the documents for which all of the conditions hold."""
    passed = segments.mask()
    for name, condition in conditions.items():
        ranges = [*key_ranges(name, _column(segments, name, "filter"), condition)]
        holds = np.zeros(len(passed), bool)
        for view in segments.views:
            own, names = holds[view.first : view.end], view.segment.store.field_names
            if name not in names:
                own[:] = any(first <= EMPTY < end for first, end in ranges)
                continue
            keys = view.segment.keys
            for first, end in ranges:
                found = keys.between(names.index(name), first, end)
                own[keys.rows[keys.starts[found.start] : keys.starts[found.stop]]] = True
        passed &= holds
    return passed


def facet(segments: Segments, name: str, counted: Array, limit: int) -> list[Facet]:
    """Return a field's commonest values among the documents of a mask. Ties are in order."""
    column = _column(segments, name, "fields")
    kinds = (SPELLING, SPELLING) if column.type == "text" or column.spelled else (NUMBER, OTHER)
    views = [view for view in segments.views if name in view.segment.store.field_names]
    totals, holders = Counter[str](), dict[str, tuple[Segment, int]]()
    # The first segment is the largest. It adds only its commonest keys, and those of the others.
    for view in reversed(views):
        keys, field = view.segment.keys, view.segment.store.field_names.index(name)
        found = keys.between(field, kinds[0], kinds[1] + LAST)
        starts = keys.starts[found.start : found.stop + 1] - keys.starts[found.start]
        rows = keys.rows[keys.starts[found.start] : keys.starts[found.stop]]
        running = np.append(0, np.cumsum(counted[view.first : view.end][rows]))
        counts = np.diff(running[starts])
        chosen = {*np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][
            : limit if view is views[0] else None
        ].tolist()}  # fmt: skip
        if view is views[0]:
            shared = (keys.between(field, key, key + "\0") for key in totals)
            chosen |= {at - found.start for own in shared for at in own if counts[at - found.start]}
        for at in chosen:
            totals[key := keys[found[at]]] += int(counts[at])
            first = running.searchsorted(running[starts[at]] + 1) - 1
            holders[key] = view.segment, int(rows[first])
    best = sorted(sorted(totals), key=totals.__getitem__, reverse=True)[:limit]
    return [Facet(_spelling(*holders[key], name, key), totals[key]) for key in best]


def _spelling(segment: Segment, row: int, name: str, key: str) -> Any:
    """Return the value that has a key, as a document spells it."""
    column = segment.keys.columns[segment.store.field_names.index(name)]
    values = items_of(segment.store.fields([row])[0].get(name))
    return next((value for value in values if key in keys_of(column, value)), None)


def _column(segments: Segments, name: str, param: str) -> Column:
    if name not in segments.field_names:
        kept = ", ".join(map(repr, segments.field_names)) or "none"
        raise InvalidInput(
            f"The field {name[:200]!r} was not kept; the kept fields are: {kept}. Use one of "
            "them, or build the index again with it in read.keep_fields.",
            param=param,
        )
    return segments.columns.get(name, Column())
