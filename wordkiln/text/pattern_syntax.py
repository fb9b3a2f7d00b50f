"""Translating a pattern of Python's `re`, so that the `regex` library gives it the same meaning.

The two differ on what a letter, a digit and a space are, on case, and on some brackets and braces.
So the pattern is parsed by `re`, and written out with every flag and every class made explicit.
Stored patterns depend on this: to `regex`, a Hindi vowel sign is part of `\\w`; to `re` it is not.
"""

import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any

import regex

from wordkiln.errors import InvalidInput

_PARSER: Any = import_module("re._parser")
_CLASSES = {"WORD": "w", "DIGIT": "d", "SPACE": "s"}
_NEARLY = {"w": r"\p{L}\p{N}", "d": r"\p{Nd}", "s": r"\s"}
_LOOKS = {
    ("ASSERT", 1): "=",
    ("ASSERT", -1): "<=",
    ("ASSERT_NOT", 1): "!",
    ("ASSERT_NOT", -1): "<!",
}
_REPEATS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}
# `regex` compiles a copy of what is repeated for each time that it must be there.
_MOST_COPIES = 10_000


def translate(pattern: str) -> str:
    """Return the equivalent pattern for `regex.VERSION1`."""
    parsed = _PARSER.parse(pattern)
    return _sequence(parsed, parsed.state.flags, 1)


def _sequence(nodes: Any, flags: int, copies: int) -> str:
    if copies > _MOST_COPIES:
        raise InvalidInput(
            f"token_pattern needs over {_MOST_COPIES:,} repeats of one part. Lower its counts.",
            param="text.token_pattern",
        )
    return "".join(_node(str(kind), value, flags, copies) for kind, value in nodes)


def _node(kind: str, value: Any, flags: int, copies: int) -> str:
    def inner(nodes: Any) -> str:
        return _sequence(nodes, flags, copies)

    match kind:
        case "LITERAL":
            return _set([(kind, value)], flags) if flags & re.IGNORECASE else _escape(value)
        case "NOT_LITERAL":
            return _set([("NEGATE", None), ("LITERAL", value)], flags)
        case "IN":
            return _set([(str(name), member) for name, member in value], flags)
        case "ANY":
            return "(?s:.)" if flags & re.DOTALL else r"[^\n]"
        case "AT":
            return _anchor(str(value), flags)
        case "BRANCH":
            return f"(?:{'|'.join(map(inner, value[1]))})"
        case "SUBPATTERN":
            group, added, removed, nodes = value
            kept = flags & ~re.ASCII if added & re.UNICODE else flags
            body = _sequence(nodes, (kept | added) & ~removed, copies)
            return f"({body})" if group else f"(?:{body})"
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, nodes = value
            counts = f"{least},{'' if most == _PARSER.MAXREPEAT else most}"
            return (
                f"(?:{_sequence(nodes, flags, copies * max(least, 1))}){{{counts}}}{_REPEATS[kind]}"
            )
        case "ATOMIC_GROUP":
            return f"(?>{inner(value)})"
        case "ASSERT" | "ASSERT_NOT":
            return f"(?{_LOOKS[kind, value[0]]}{inner(value[1])})"
        case "GROUPREF":
            return rf"(?i-f:\g<{value}>)" if flags & re.IGNORECASE else rf"\g<{value}>"
        case "GROUPREF_EXISTS":
            return f"(?({value[0]}){inner(value[1])}|{inner(value[2] or ())})"
        case "FAILURE":
            return "(?!)"
    raise InvalidInput("token_pattern has syntax that this release lacks. Upgrade Wordkiln.")


def _anchor(name: str, flags: int) -> str:
    if name.endswith("BOUNDARY"):
        word = _class("w", bool(flags & re.ASCII))
        if name == "AT_BOUNDARY":
            return f"(?(?={word})(?<!{word})|(?<={word}))"
        return f"(?(?={word})(?<={word})|(?<!{word}))"
    lines = flags & re.MULTILINE
    return {
        "AT_BEGINNING": r"(?<![^\n])" if lines else r"\A",
        "AT_END": r"(?![^\n])" if lines else r"(?=\n?\Z)",
        "AT_BEGINNING_STRING": r"\A",
        "AT_END_STRING": r"\Z",
    }[name]


def _set(members: list[tuple[str, Any]], flags: int) -> str:
    theirs, ours, only_ascii = "", "", bool(flags & re.ASCII)
    for kind, value in members:
        if kind == "CATEGORY":
            letter, negated = _CLASSES[str(value).rpartition("_")[2]], "_NOT_" in str(value)
            theirs += "\\" + (letter.upper() if negated else letter)
            ours += f"[^{_class(letter, only_ascii)}]" if negated else _class(letter, only_ascii)
        else:
            codes = value if kind == "RANGE" else [value]
            plain = "^" if kind == "NEGATE" else "-".join(map(_escape, codes))
            theirs, ours = theirs + plain, ours + plain
    if not flags & re.IGNORECASE:
        return f"[{ours}]"
    exact, caseless = (
        set(map(ord, re.findall(f"[{theirs}]", _cased(), flags & re.ASCII | more)))
        for more in (0, re.IGNORECASE)
    )
    return _corrected(ours, caseless - exact, exact - caseless)


@cache
def _class(letter: str, only_ascii: bool) -> str:
    """Return `re`'s class in `regex` syntax, corrected for their different Unicode versions."""
    everything = _characters()[: 128 if only_ascii else None]
    wanted = _codes(re.finditer(rf"\{letter}+", everything, re.ASCII if only_ascii else 0))
    if only_ascii:
        return f"[{_ranges(wanted)}]"
    near = _codes(regex.finditer(f"[{_NEARLY[letter]}]+", everything))
    return _corrected(_NEARLY[letter], wanted - near, near - wanted)


def _corrected(members: str, more: set[int], fewer: set[int]) -> str:
    corrected = f"[[{members}]{_ranges(more)}]"
    if not fewer:
        return corrected
    # Ranges are tried one by one, so the first test spares most characters the rest.
    return f"[{corrected}--[[{_escape(min(fewer))}-{_escape(max(fewer))}]&&[{_ranges(fewer)}]]]"


def _codes(runs: Iterable[Any]) -> set[int]:
    return {code for run in runs for code in range(*run.span())}


def _ranges(codes: set[int]) -> str:
    starts = sorted(code for code in codes if code - 1 not in codes)
    ends = sorted(code for code in codes if code + 1 not in codes)
    return "".join(f"{_escape(a)}-{_escape(b)}" for a, b in zip(starts, ends, strict=True))


def _escape(code: int) -> str:
    return rf"\U{code:08x}"


def _characters() -> str:
    """Return Unicode's first four planes, past which it has no letters, digits or spaces."""
    return "".join(map(chr, range(0x40000)))


@cache
def _cased() -> str:
    return "".join(each for each in _characters() if each.lower() != each.upper())
