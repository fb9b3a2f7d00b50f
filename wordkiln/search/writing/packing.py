"""Writing a segment's tokens and text in the forms of `search.packing`."""

import numpy as np

from wordkiln.jit.arrays import Array, Arrays
from wordkiln.search.packing import TEXT_BLOCK, TOKEN_ARRAYS, compressed_blocks, packed_blocks
from wordkiln.search.writing.collection import Rows
from wordkiln.search.writing.spool import RaggedSpool, Spool, Workspace

_BYTES_AT_ONCE = 128 * TEXT_BLOCK


def pack(arrays: Arrays, stores_text: bool, space: Workspace) -> dict[str, Array]:
    """Return the arrays to store. The text is among them only if it `stores_text`."""
    packed = dict(arrays)
    spools = [Spool(space.scratch, dtype) for dtype in (np.uint16, np.int64, np.int32)]
    for parts in packed_blocks(packed.pop("tokens")):
        for spool, part in zip(spools, parts, strict=True):
            spool.append(part)
    packed |= {name: spool.array() for name, spool in zip(TOKEN_ARRAYS, spools, strict=True)}
    text = packed.pop("text", None)
    if text is None or not stores_text:
        packed.pop("text_bounds", None)
        return packed
    frames, starts = RaggedSpool(space.scratch, np.uint8), range(0, len(text), _BYTES_AT_ONCE)
    shards = (text[at : at + _BYTES_AT_ONCE] for at in starts)
    for at, some in zip(starts, space.mapper(compressed_blocks, shards), strict=True):
        space.report("compressing", at / len(text))
        frames.append(*Rows.of(some))
    return packed | {
        "text_frames": frames.values.array(),
        "text_frames_bounds": frames.bounds.array(),
    }
