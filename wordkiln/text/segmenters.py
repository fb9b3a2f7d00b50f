"""Word segmentation for scripts that are written without spaces, using a library for each.

Each segmenter takes lines and returns their words, with each line end as a word of its own. A
library is loaded when a text first needs it, since a dictionary takes time and memory.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from wordkiln.jit.arrays import Bytes
from wordkiln.runtime.extras import import_extra
from wordkiln.runtime.pacing import pause
from wordkiln.text.streams import TOKEN_END, as_stream

THAI_LIKE = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\ua9e0-\ua9ff\uaa60-\uaa7f\U000116d0-\U000116ff"
"""The blocks of Thai, Lao, Burmese and Khmer, for a character class."""

_THAI_LINES = re.compile(f"((?:^[{THAI_LIKE}].*\n)+)", re.MULTILINE)
# The segmenters are fastest while their words still fit in the cache.
_CHUNK_CHARS = 1 << 14
# The last words of a chunk depend on what follows, so they are segmented again with the next.
_LONGEST_CHINESE, _UNSETTLED_WORDS = 1 << 16, 100


def segment(runs: Bytes, japanese: bool, has_thai: bool) -> Bytes:
    """Return the token stream of `runs`, in which each line is in one script."""
    lines, han = str(runs.data, "utf-8"), _japanese if japanese else _chinese
    if not has_thai and len(lines) <= _CHUNK_CHARS:
        return as_stream(han(lines))
    parts = _THAI_LINES.split(lines) if has_thai else [lines]
    return as_stream(
        TOKEN_END.join((_thai if at % 2 else han)(chunk))
        for at, part in enumerate(parts)
        for chunk in _chunks(part)
    )


def _chunks(lines: str) -> Iterator[str]:
    start = 0
    while start < len(lines):
        pause()
        end = lines.find("\n", start + _CHUNK_CHARS) + 1 or len(lines)
        yield lines[start:end]
        start = end


def _chinese(lines: str) -> list[str]:
    import rjieba

    # The segmenter holds the GIL, so very long text is segmented in chunks.
    words, start = list[str](), 0
    while len(lines) - start > _LONGEST_CHINESE:
        pause()
        found = rjieba.cut(lines[start : start + _LONGEST_CHINESE])
        settled = found[:-_UNSETTLED_WORDS] or found
        words += settled
        start += sum(map(len, settled))
    rest: list[str] = rjieba.cut(lines[start:])
    return words + rest if words else rest


def _japanese(lines: str) -> list[str]:
    parse, words = _mecab().parse, []
    for line in lines.splitlines():
        # MeCab gives up on a sentence of great length.
        for start in range(0, len(line), _CHUNK_CHARS):
            words += parse(line[start : start + _CHUNK_CHARS]).split()
        words.append("\n")
    return words


def _thai(lines: str) -> list[str]:
    purpose = "This version segments Thai, Lao, Khmer and Burmese into words, which"
    return list(import_extra("icu4py.breakers", "thai", purpose).WordBreaker(lines, "th"))


@cache
def _mecab() -> Any:
    """Return the MeCab tagger. Threads may share it, since it holds the GIL while it parses."""
    purpose = "This version segments Japanese into words, which"
    fugashi, ipadic = (import_extra(name, "japanese", purpose) for name in ("fugashi", "ipadic"))
    return fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} -Owakati")
