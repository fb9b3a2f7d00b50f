"""Splitting a stream of JSON into its records, where they are not one to a line.

A strict streaming parser such as ijson would refuse the NaN that Python writes for an empty cell
and the raw tabs in strings, and would respell an id such as 1e3.
"""

import json
import re
from collections.abc import Iterator

from wordkiln.errors import InvalidInput
from wordkiln.readers import decoding
from wordkiln.readers.json_records import AS_WRITTEN, Run

# What lies between records. Brackets recur where arrays were joined end to end.
_GAP = re.compile(r"[\s,\[\]]*")
# A value that the end of the text truncates, such as \u00e or -Infinit, fails within this of it.
_LONGEST_ATOM = 12


def array_runs(name: str, chunks: Iterator[str]) -> Iterator[Run]:
    """Yield the records of an array, or of concatenated objects, numbered from 1."""
    text, line, count, depth, ended = "", 1, 0, 0, False
    while not ended:
        text, ended = _read_more(text, chunks)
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


def _read_more(text: str, chunks: Iterator[str]) -> tuple[str, bool]:
    """Double the text, so that a long record is parsed few times. Also tell if the file ended."""
    parts, added = [text], 0
    for chunk in chunks:
        parts.append(chunk)
        if (added := added + len(chunk)) > min(len(text), decoding.MAX_RECORD_CHARS // 4):
            return "".join(parts), False
    return "".join(parts), True


def _end_of_value(name: str, text: str, at: int, line: int, ended: bool) -> int | None:
    """Return where the value at `at` ends, or None if more text is needed."""
    try:
        return AS_WRITTEN.raw_decode(text, at)[1]
    except json.JSONDecodeError as error:
        truncated = error.msg.startswith("Unterminated") or error.pos >= len(text) - _LONGEST_ATOM
        if truncated and not ended:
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
