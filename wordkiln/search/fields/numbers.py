"""Numbers as spreadsheets and pandas write them."""

import math
import re
import unicodedata

_MONEY = r"[A-Z]{0,2}[$€£¥₹₩]|USD|EUR|GBP|CHF|CNY|RMB"
_DRESSED = re.compile(
    rf"(\(?)([-+−]?)(?:{_MONEY})? ?([-+−]?)([0-9.,' eE+-]*?) ?(?:{_MONEY}|[%元])?(\)?)"
)
_DIGITS = {
    mark: re.compile(
        rf"([1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}|\d*)"
        rf"(?:[{mark}](\d*))?([eE][-+]?\d{{1,3}})?"
    )
    for mark, group in (".,", ",.")
}
_LONGEST = 60


def parse_number(text: str, decimal_mark: str = ".") -> int | float | None:
    """Return the number that a text spells, or None. A whole number is exact at any size."""
    if len(text) > _LONGEST:
        return None
    if text.isascii() and text.isdigit():
        return int(text)
    dressed = _DRESSED.fullmatch(unicodedata.normalize("NFKC", text).strip())
    found = dressed and _DIGITS[decimal_mark].fullmatch(dressed[4])
    if not (dressed and found and (found[1] or found[2])) or bool(dressed[1]) != bool(dressed[5]):
        return None
    whole, fraction = re.sub(r"\D", "", found[1]) or "0", (found[2] or "").rstrip("0")
    number = float(f"{whole}.{fraction}{found[3] or ''}") if fraction or found[3] else int(whole)
    is_negative = dressed[1] or (dressed[2] + dressed[3]).strip("+")
    return (-number if is_negative else number) if math.isfinite(number) else None
