"""Parsing lines of a key and decimal numbers."""

import numpy as np

from wordkiln.jit.arrays import Bytes, Counts, Floats
from wordkiln.jit.decorators import inline, kernel

_TAB, _LF, _CR, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _LOWER_E = b"\t\n\r +-.0e"
_TO_LOWER = 0x20
_MAX_DIGITS = 18  # What an int64 holds.
_POWERS = 10.0 ** np.arange(100)

IRREGULAR = -1


@kernel
def parse_lines(text: Bytes, rows: Floats, places: Counts) -> tuple[int, int]:
    """Fill a row for each line that is not blank. Return the rows filled and the lines read.

    The text must end with a line break, at which every scan stops. Each row of `places` gets the
    line's index, its start, its key's end and its end. The key's end is IRREGULAR, and the row is
    left for the caller, unless the line is some non-numeric fields and then exactly a row of
    numbers.
    """
    at = filled = lines = 0
    while at < len(text) and filled < len(rows):
        start = at
        at = _skip_gap(text, at)
        if not _is_break(text[at]):
            key_end, at = _parse_row(text, at, rows[filled])
            places[filled] = lines, start, key_end, at
            filled += 1
        at += 2 if text[at] == _CR and at + 1 < len(text) and text[at + 1] == _LF else 1
        lines += 1
    return filled, lines


@inline
def _parse_row(text: Bytes, at: int, row: Floats) -> tuple[int, int]:
    """Return where the key ends and where the line does."""
    key_end = _skip_field(text, at)
    at = _skip_gap(text, key_end)
    count = 0
    while not _is_break(text[at]):
        value, end = _parse_number(text, at)
        if end > at and count < len(row):
            row[count] = value
            count += 1
        elif count == 0:
            key_end = end = _skip_field(text, at)
        else:
            key_end, end = IRREGULAR, _skip_field(text, at)
        at = _skip_gap(text, end)
    return (key_end if count == len(row) else IRREGULAR), at


@inline
def _parse_number(text: Bytes, start: int) -> tuple[float, int]:
    """Return the field's value and end, or `start` as the end if it is no ordinary number.

    The digits are scaled in one float64 operation, whose error is below float32's precision.
    """
    sign, first = _parse_sign(text, start)
    digits, at = _parse_digits(text, first, 0)
    length, power = at - first, 0
    if text[at] == _POINT:
        digits, end = _parse_digits(text, at + 1, digits)
        power = at + 1 - end
        length, at = length - power, end
    if length > _MAX_DIGITS:
        digits, dropped = _leading_digits(text, first, at)
        power += dropped
    if text[at] | _TO_LOWER == _LOWER_E:
        exponent_sign, first = _parse_sign(text, at + 1)
        exponent, at = _parse_digits(text, first, 0)
        if not 0 < at - first <= 3:
            return 0.0, start
        power += exponent_sign * exponent
    if length == 0 or abs(power) >= len(_POWERS) or not _ends_field(text[at]):
        return 0.0, start
    return sign * (digits / _POWERS[-power] if power < 0 else digits * _POWERS[power]), at


@inline
def _parse_sign(text: Bytes, at: int) -> tuple[int, int]:
    # Without a branch: half of all numbers are negative, so none could be predicted.
    negative = 1 if text[at] == _MINUS else 0
    return 1 - 2 * negative, at + negative + (text[at] == _PLUS)


@inline
def _parse_digits(text: Bytes, at: int, value: int) -> tuple[int, int]:
    # An unsigned index avoids Numba's negative-index check.
    while True:
        digit = text[np.uint64(at)] - _ZERO
        if digit < 0 or digit > 9:
            return value, at
        value = 10 * value + digit
        at += 1


@inline
def _leading_digits(text: Bytes, start: int, end: int) -> tuple[int, int]:
    """Return as many of a long number's digits as fit, and how many were dropped after them."""
    value = dropped = 0
    for at in range(start, end):
        if text[at] == _POINT:
            continue
        if value < 10 ** (_MAX_DIGITS - 1):
            value = 10 * value + (text[at] - _ZERO)
        else:
            dropped += 1
    return value, dropped


@inline
def _skip_field(text: Bytes, at: int) -> int:
    while not _ends_field(text[at]):
        at += 1
    return at


@inline
def _skip_gap(text: Bytes, at: int) -> int:
    while text[at] == _SPACE or text[at] == _TAB:
        at += 1
    return at


@inline
def _ends_field(byte: int) -> bool:
    return byte in (_SPACE, _LF, _CR, _TAB)


@inline
def _is_break(byte: int) -> bool:
    return byte in (_LF, _CR)
