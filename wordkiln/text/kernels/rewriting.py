"""Rewriting a stream of tokens. A rewrite that cannot lengthen the stream is made in place."""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Ids
from wordkiln.jit.decorators import kernel
from wordkiln.jit.strings import SEPARATOR, Table, append_token, copy_bytes, find
from wordkiln.text.kernels.tokenizing import GAP, append_gap

_UNDERSCORE = 0x5F


@kernel
def drop_tokens(stream: Bytes, unwanted: Table, gaps: bool) -> Bytes:
    """Remove the unwanted tokens. With `gaps`, replace each with a gap."""
    start = size = 0
    for at in range(len(stream)):
        if stream[at] == SEPARATOR:
            if find(unwanted, stream, start, at) < 0:
                size = append_token(stream, start, at, stream, size)
            elif gaps:
                size = append_gap(stream, size)
            start = at + 1
    return stream[:size]


@kernel
def drop_gaps(stream: Bytes) -> Bytes:
    size, previous = 0, SEPARATOR
    for byte in stream:
        stream[size] = byte
        size += byte != GAP and previous != GAP
        previous = byte
    return stream[:size]


@kernel
def replace_tokens(ids: Ids, text: Bytes, bounds: Counts) -> Bytes:
    """Return a stream with `text[bounds[i]:bounds[i + 1]]` for each id i, keeping document ends."""
    size = 0
    for word in ids:
        size += bounds[word + 1] - bounds[word] if word >= 0 else 1
    stream = np.full(size, SEPARATOR, np.uint8)
    size = 0
    for word in ids:
        if word >= 0:
            size = copy_bytes(text, bounds[word], bounds[word + 1], stream, size)
        else:
            size += 1
    return stream


@kernel
def join_tokens(stream: Bytes, pairs: Table) -> None:
    """Join listed neighbours from left to right, each token at most once.

    `pairs` holds each pair as it appears in a stream, so joining only overwrites the separator.
    """
    first = second = 0
    for at in range(len(stream)):
        if stream[at] == SEPARATOR:
            if first < second and find(pairs, stream, first, at) >= 0:
                stream[second - 1] = _UNDERSCORE
                first = at + 1
            else:
                first = second
            second = at + 1
