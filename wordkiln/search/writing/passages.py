"""Splitting a document into passages that follow its sections, and lose no character or token."""

import re
from collections.abc import Callable, Iterator

from wordkiln.readers.parsers.results import Outline
from wordkiln.search.results import Citation

# In bytes of UTF-8, of which a word takes about as many in Chinese as in English.
LONGEST_WHOLE = 2000
_PASSAGE = 1200
_CONTEXT_CHARS = 256
TITLE_REPEATS = 2

# The best place to split comes first. Each pattern finds its last match in a range of text.
_GAPS = [
    re.compile(f".*{gap}", re.DOTALL)
    for gap in (r"\n\s*\n", r"(?:[.!?]\s|[。！？])", r"\n", r"[\s，、；]")
]
_ANY_GAP = re.compile(r"[\s。！？，、；]")
_HALVING_GAPS = [re.compile(gap) for gap in (r"[.!?]\s+|[。！？\n]", r"[\s，、；,;]")]

SplitTest = Callable[[str, str], bool]
"""A test of whether splitting between two texts leaves their tokens unchanged."""


def cited_passages(
    text: str, outline: Outline, can_split: SplitTest | None
) -> Iterator[tuple[str, Citation]]:
    """Yield a document's passages. None crosses a heading or the end of a page."""
    ends = [*(section.start for section in outline.sections[1:]), len(text)]
    for (start, headings, page), end in zip(outline.sections, ends, strict=True):
        size = len((whole := text[start:end]).encode("utf-8", "replace"))
        for passage in split_passages(whole, size, can_split) if size > LONGEST_WHOLE else [whole]:
            yield passage, Citation(outline.title, [*headings], page, start, start + len(passage))
            start += len(passage)


def searched_text(passage: str, citation: Citation) -> str:
    """Return a passage after its title and headings, which thus count once for each passage.

    A document's first passage repeats the title, so that it counts for more in a short one too.
    """
    title = [citation.title] * TITLE_REPEATS if citation.title and not citation.start else []
    return "\n".join([*title, *citation.context, passage])


def split_passages(text: str, size: int, can_split: SplitTest | None) -> list[str]:
    """Split a text of `size` bytes into passages. Without `can_split`, any gap will do."""
    step = max(2, _PASSAGE * len(text) // size)
    passages, start = [], 0
    while len(text) - start > step * 4 // 3:
        end = _next_split(text, start, step, can_split)
        passages.append(text[start:end])
        start = end
    return [*passages, text[start:]] if start < len(text) else passages


def halve(text: str) -> tuple[str, str]:
    """Split a text near its middle: after a sentence, or else after a word, or else anywhere."""
    middle = len(text) // 2
    gaps = (gap.finditer(text, middle // 2, middle * 3 // 2) for gap in _HALVING_GAPS)
    ends = next(filter(None, ([found.end() for found in some] for some in gaps)), [middle])
    end = min(ends, key=lambda end: abs(end - middle))
    return text[:end], text[end:]


def _next_split(text: str, start: int, step: int, can_split: SplitTest | None) -> int:
    def allowed(at: int) -> bool:
        before = text[max(start, at - _CONTEXT_CHARS) : at]
        return can_split is None or can_split(before, text[at : at + _CONTEXT_CHARS])

    for gap in _GAPS:
        found = gap.match(text, start + step // 2, start + step)
        if found and allowed(found.end()):
            return found.end()
    later = (found.end() for found in _ANY_GAP.finditer(text, start + step))
    return next(filter(allowed, later), len(text))
