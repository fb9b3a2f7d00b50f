"""Changes to a stream of tokens, made in place."""

from wordkiln.arrays import Bytes
from wordkiln.native.jit import kernel
from wordkiln.native.strings import SEPARATOR, Table, append_token, find

_UNDERSCORE = 0x5F


@kernel
def drop_tokens(stream: Bytes, unwanted: Table) -> Bytes:
    start = size = 0
    for at in range(len(stream)):
        if stream[at] == SEPARATOR:
            if find(unwanted, stream, start, at) < 0:
                size = append_token(stream, start, at, stream, size)
            start = at + 1
    return stream[:size]


@kernel
def join_tokens(stream: Bytes, pairs: Table) -> None:
    """Join listed neighbours from left to right, each token at most once.

    A pair is listed as it lies in a stream, so joining only overwrites its separator.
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
