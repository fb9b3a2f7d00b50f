"""Writing records from memory as JSON, so that one reader serves them and files alike."""

from typing import Any

import orjson

from wordkiln.errors import InvalidInput

_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS


def as_json_line(record: Any, place: str, param: str) -> bytes:
    """Return a record from memory as the line that a file would have for it."""
    try:
        return orjson.dumps(record, _plain, _OPTIONS)
    except orjson.JSONEncodeError as error:
        items = record.items() if isinstance(record, dict) else ()
        long = {k: str(v) for k, v in items if type(v) is int and abs(v) >= 2**63}
        if long:  # orjson writes no integer of over 64 bits.
            return as_json_line(record | long, place, param)
        raise InvalidInput(
            f"{place} cannot be stored ({error}). Use strings, numbers and lists of them.",
            param=param,
        ) from None


def _plain(value: Any) -> Any:
    """Convert NumPy's and pandas' values and sets for JSON, and anything else to a string."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, bytes):
        raise TypeError
    for convert in ("tolist", "to_list", "isoformat"):
        if hasattr(value, convert):
            return getattr(value, convert)()
    return str(value)
