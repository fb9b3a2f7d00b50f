"""Estimating the size of a request's texts, and the cost of tokenising them."""

from typing import Any

from wordkiln.core.queries.cost import SHORT_TEXT, Cost
from wordkiln.core.specs.text import DEFAULT_PATTERN
from wordkiln.text.folding import normalized_length
from wordkiln.text.pipeline import TextPipeline

# Text that is not ASCII is normalised and may need a segmenter, which loads a dictionary.
_OTHER_SCRIPTS = 4


def size_of(item: Any, other_scripts: int = _OTHER_SCRIPTS) -> tuple[int, int]:
    """Return the number of parts and of characters in an item, which is any JSON value."""
    if type(item) is str:
        if item.isascii():
            return 1, len(item)
        return 1, other_scripts * (normalized_length(item) if len(item) > SHORT_TEXT else len(item))
    if isinstance(item, dict):
        if len(item) == 1 and isinstance(item.get("vector"), list):
            return 1, len(item["vector"])
        item = list(item.values())
    if not isinstance(item, list | tuple):
        return int(item is not None), 0
    parts = chars = 0
    for inner in item:
        more_parts, more_chars = size_of(inner, other_scripts)
        parts, chars = parts + more_parts, chars + more_chars
    return parts, chars


def time_for(cost: Cost, *items: Any) -> float:
    """Return the time that some words or texts take at this cost."""
    parts, chars = size_of(items)
    return parts * cost.part + chars * cost.char


def has_pattern(pipeline: TextPipeline) -> bool:
    """Return whether a user's pattern makes the tokens. Its cost cannot be estimated reliably."""
    return pipeline.spec.token_pattern != DEFAULT_PATTERN


def tokenize_time(pipeline: TextPipeline) -> float:
    """Return the time to tokenise one character."""
    return (
        0.5
        if has_pattern(pipeline) or pipeline.rules.search
        else 0.1
        if pipeline.spec.stem
        else 0.02
    )
