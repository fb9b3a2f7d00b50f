"""The kernel that measures a range of JSON without parsing it."""

from wordkiln.jit.arrays import Bytes
from wordkiln.jit.decorators import kernel

_QUOTE, _BACKSLASH, _COMMA, _COLON = b'"\\,:'
_OPEN_LIST, _CLOSE_LIST, _OPEN_OBJECT, _CLOSE_OBJECT = b"[]{}"


@kernel
def measure_json(text: Bytes, start: int, min_bytes: int) -> tuple[int, int, int, int, int]:
    """Scan the items or fields that begin at `start`, until they fill at least `min_bytes`.

    Return where they end (at a comma, their closing bracket or the text's end), their number, the
    number of values in them, the number of lists, objects and fields in them, and their depth.
    """
    at, items, values, containers, depth, deepest = start, 1, 1, 0, 0, 0
    while at < len(text):
        byte = text[at]
        if byte == _QUOTE:
            at += 1
            while at < len(text) and text[at] != _QUOTE:
                at += 2 if text[at] == _BACKSLASH else 1
        elif byte == _COMMA:
            if depth == 0 and at - start >= min_bytes:
                break
            items, values = items + (depth == 0), values + 1
        elif byte == _COLON:
            containers += 1
        elif byte in (_OPEN_LIST, _OPEN_OBJECT):
            containers, depth = containers + 1, depth + 1
            deepest = max(deepest, depth)
        elif byte in (_CLOSE_LIST, _CLOSE_OBJECT):
            if depth == 0:
                break
            depth -= 1
        at += 1
    return min(at, len(text)), items, values, containers, deepest
