"""Checks on a query's arguments, for callers in Python, who have no request schema before them."""

from numbers import Integral
from typing import Any, get_args

from wordkiln.errors import InvalidInput
from wordkiln.vectors import results

_CHOICES = {
    "method": get_args(results.Method),
    "metric": get_args(results.Metric),
    "missing": get_args(results.Missing),
    "missing_vector": get_args(results.MissingVector),
    "pooling": get_args(results.Pooling),
    "ranking": get_args(results.Ranking),
    "weighting": get_args(results.Weighting),
}
_KNOWN_AS = {"missing_vector": "missing", "ranking": "weighting"}
_LEAST = {"dimensions": 1, "k": 1, "limit": 1, "offset": 0, "top_words": 1}


def check(**arguments: Any) -> None:
    """Each argument is a choice, a whole number or a list, by its name. None always passes."""
    for name, value in arguments.items():
        if value is None:
            continue
        if name in _CHOICES:
            fault = value not in _CHOICES[name] and f"one of {', '.join(_CHOICES[name])}"
        elif name in _LEAST:
            sound = isinstance(value, Integral) and int(value) >= _LEAST[name]
            fault = not sound and f"a whole number from {_LEAST[name]} up"
        else:
            fault = isinstance(value, str) and "a list, even of one item"
        if fault:
            param = _KNOWN_AS.get(name, name)
            raise InvalidInput(f"{param} must be {fault}, not {value!r:.60}.", param=param)
