"""A library's values in JSON's types."""

import math
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any


def as_json_value(value: Any, typed: bool) -> Any:
    """Convert a library's value to JSON's types. Unless `typed`, a whole float is an integer."""
    match value:
        case float() if not math.isfinite(value):
            return None
        case float() if not typed and value.is_integer():
            return int(value)  # pandas turns a column of integers to floats if one is missing.
        case str() | int() | float() | None:
            return value
        case list() | tuple():
            return [as_json_value(item, typed) for item in value]
        case dict():
            return {str(key): as_json_value(item, typed) for key, item in value.items()}
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case Decimal() if typed:
            return float(value)
        case bytes():
            return value.decode()
    return str(value)
