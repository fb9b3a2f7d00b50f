"""Cells that a spreadsheet shows, and never runs."""

import re

# What a spreadsheet would run, even after spaces. A number, such as -1,234.50 or -5%, is safe.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-][$€£¥]?[.,]?[0-9][0-9.,]*([eE][+-]?[0-9]+)?%?")


def inert(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
