"""Numbering the strings of running text, where most are repeats of a few."""

import numpy as np

from wordkiln.jit.arrays import Ids
from wordkiln.jit.interning import drop_repeats
from wordkiln.text.kernels.word_ids import renumber
from wordkiln.text.streams import Spans
from wordkiln.text.tables import Interner

# A table of this many numbers fits in a core's cache.
_RECENT = 1 << 15


def numbered(strings: Interner, spans: Spans) -> Ids:
    """Return `strings.add(spans)`, faster on running text. The spans' bounds are overwritten."""
    source, starts, ends = spans
    ids, recent = np.empty(len(starts), np.int32), min(_RECENT, 2 << len(starts).bit_length())
    left = drop_repeats(source, starts, ends, np.zeros(recent, np.int64), ids)
    renumber(ids, strings.add(Spans(source, starts[:left], ends[:left])))
    return ids
