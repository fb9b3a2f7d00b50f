"""Analogy expressions such as `king - man + woman`.

A term may hold spaces (`New York`). One that holds + or - goes in single or double quotes, inside
which a backslash keeps the next character as it is.
"""

import re

from wordkiln.errors import InvalidInput
from wordkiln.words.spelling import shorten

_PLUS = "+＋"
_MINUS = "-−－"
_SIGNS = re.escape(_PLUS + _MINUS)
_TERM = re.compile(
    rf"""\s*+ (?P<sign>[{_SIGNS}])? \s*+
    (?: (?P<quote>["']) (?P<quoted> (?: \\. | (?!(?P=quote))[^\\] )+ ) (?P=quote) \s*+
      | (?P<bare> [^{_SIGNS}"'] [^{_SIGNS}]*+ ) )
    (?= [{_SIGNS}] | \Z )""",
    re.VERBOSE | re.DOTALL,
)


def parse_expression(expression: str) -> tuple[list[str], list[str]]:
    """Return the words that are added, and those that are taken away."""
    positive: list[str] = []
    negative: list[str] = []
    at = 0
    while at == 0 or at < len(expression):
        term = _TERM.match(expression, at)
        if term is None:
            raise InvalidInput(
                f"The expression {shorten(expression)} needs a word at character {at + 1}. Write "
                'it like king - man + woman, with quotes around a word that holds + or -: "c++".',
                param="expression",
            )
        word = term["bare"].rstrip() if term["bare"] else re.sub(r"\\(.)", r"\1", term["quoted"])
        (negative if term["sign"] and term["sign"] in _MINUS else positive).append(word)
        at = term.end()
    return positive, negative
