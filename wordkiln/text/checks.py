"""Validating the text pipeline's arrays in an imported version."""

from itertools import count

import numpy as np

from wordkiln.jit.strings import SEPARATOR
from wordkiln.storage.checks import ArrayCheck
from wordkiln.text.rules import STORED_NAMES
from wordkiln.text.streams import as_tokens


def check_pipeline(check: ArrayCheck) -> None:
    if "stop_words" in check:
        _check_stream(check, "stop_words")
    if "text_rules" in check:
        known = set(_check_stream(check, "text_rules")) <= STORED_NAMES
        check.require(known, "text_rules", "must name only rules that this release has")
    for name in (f"phrases_{number}" for number in count(1)):
        if f"{name}_scores" not in check:
            break
        pairs = check_string_table(check, name, tokens=2)
        check.array(f"{name}_scores", np.float64, pairs)
        check.integers(f"{name}_counts", np.int64, pairs)


def _check_stream(check: ArrayCheck, name: str) -> list[str]:
    stream = check.text(name)
    check.require(stream[-1:].tolist() == [SEPARATOR], name, "must end a token")
    return as_tokens(stream)


def check_string_table(
    check: ArrayCheck, name: str, size: int | None = None, *, tokens: int = 1
) -> int:
    """Check a `StringTable` whose strings each have `tokens` tokens, and return its size."""
    text, bounds = check.strings(f"{name}_text", f"{name}_bounds", size)
    size = len(bounds) - 1
    separated = np.count_nonzero(text == SEPARATOR) == tokens * size
    if separated and tokens == 1:
        separated = (bounds[1:] > bounds[:-1]).all() and (text[bounds[1:] - 1] == SEPARATOR).all()
    elif separated:
        ends = np.flatnonzero(text == SEPARATOR) + 1
        separated = np.array_equal(ends[tokens - 1 :: tokens], bounds[1:])
    check.require(separated, f"{name}_text", "must have a separator after each token")
    check.integers(f"{name}_slots", np.int64, None, below=2**63)
    check.hash_table(f"{name}_slots", 0xFFFFFFFF, size)
    return size
