"""Cutting a stream of JSON into its records, where they are not one to a line."""

import json
import re
from collections.abc import Iterator

from wordkiln.errors import InvalidInput
from wordkiln.readers import decoding
from wordkiln.readers.json_records import AS_WRITTEN, Run

# What lies between records. Brackets recur where arrays were joined end to end.
_GAP = re.compile(r"[\s,\[\]]*")
# A value that the end of the text cuts off, such as \u00e or -Infinit, fails within this of it.
_LONGEST_ATOM = 12


def array_runs(name: str, pieces: Iterator[str]) -> Iterator[Run]:
    """The records of an array, or objects that simply follow one another, numbered from 1."""
    text, line, count, depth, ended = "", 1, 0, 0, False
    while not ended:
        text, ended = _doubled(text, pieces)
        records, at = [], 0
        while True:
            gap = _GAP.match(text, at)
            assert gap is not None
            at, depth = gap.end(), depth + gap[0].count("[") - gap[0].count("]")
            if at == len(text) or (end := _end_of_value(name, text, at, line, ended)) is None:
                break
            records.append(text[at:end])
            at = end
        if records:
            yield range(count + 1, count + 1 + len(records)), records
        text, line, count = text[at:], line + text.count("\n", 0, at), count + len(records)
        if len(text) > decoding.MAX_RECORD_CHARS:
            raise decoding.too_long(name, line)
    if depth:
        raise _invalid(name, line, "its brackets do not match, so it may be cut short")


def _doubled(text: str, pieces: Iterator[str]) -> tuple[str, bool]:
    """At least as much text again, so that a long record is not parsed many times over."""
    parts, added = [text], 0
    for piece in pieces:
        parts.append(piece)
        if (added := added + len(piece)) > min(len(text), decoding.MAX_RECORD_CHARS // 4):
            return "".join(parts), False
    return "".join(parts), True


def _end_of_value(name: str, text: str, at: int, line: int, ended: bool) -> int | None:
    """None if more text is needed."""
    try:
        return AS_WRITTEN.raw_decode(text, at)[1]
    except json.JSONDecodeError as error:
        cut = error.msg.startswith("Unterminated") or error.pos >= len(text) - _LONGEST_ATOM
        if cut and not ended:
            return None
        raise _invalid(name, line + error.lineno - 1, error.msg.removesuffix(" at")) from None
    except RecursionError:
        raise _invalid(name, line + text.count("\n", 0, at), "it is nested too deeply") from None


def _invalid(name: str, line: int, cause: str) -> InvalidInput:
    return InvalidInput(
        f"{name}, line {line:,}: it is not valid JSON ({cause}). Export it again. For plain "
        "text, set read.format to text.",
        param="files",
    )
