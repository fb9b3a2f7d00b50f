"""Cutting a long document into passages that lose no character and change no token."""

import re
from collections.abc import Callable

# In bytes of UTF-8, of which a word takes about as many in Chinese as in English.
LONGEST_WHOLE = 2000
_PASSAGE = 1200
_CONTEXT_CHARS = 256

# From the best place for a cut to the worst. Each finds the last one in a stretch of text.
_GAPS = [
    re.compile(f".*{gap}", re.DOTALL)
    for gap in (r"\n\s*\n", r"(?:[.!?]\s|[。！？])", r"\n", r"[\s，、；]")
]
_ANY_GAP = re.compile(r"[\s。！？，、；]")

Harmless = Callable[[str, str], bool]
"""Whether a cut between two texts leaves their tokens as they are."""


def cut_passages(text: str, size: int, harmless: Harmless | None) -> list[str]:
    """`size` is the text's length in bytes. Without `harmless`, any gap may be cut."""
    step = max(2, _PASSAGE * len(text) // size)
    passages, start = [], 0
    while len(text) - start > step * 4 // 3:
        end = _next_cut(text, start, step, harmless)
        passages.append(text[start:end])
        start = end
    return [*passages, text[start:]] if start < len(text) else passages


def _next_cut(text: str, start: int, step: int, harmless: Harmless | None) -> int:
    def allowed(at: int) -> bool:
        before = text[max(start, at - _CONTEXT_CHARS) : at]
        return harmless is None or harmless(before, text[at : at + _CONTEXT_CHARS])

    for gap in _GAPS:
        found = gap.match(text, start + step // 2, start + step)
        if found and allowed(found.end()):
            return found.end()
    later = (found.end() for found in _ANY_GAP.finditer(text, start + step))
    return next(filter(allowed, later), len(text))
