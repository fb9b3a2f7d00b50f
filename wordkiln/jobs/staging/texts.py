"""Writing texts from memory as JSON Lines, so that one reader serves them and files alike."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

import orjson

from wordkiln.errors import InvalidInput
from wordkiln.registry import ALGORITHMS

_ENDED = object()
_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS


def write_texts(
    path: Path, job: Mapping[str, Any], texts: Iterable[Any], labels: Any, ids: Any
) -> dict[str, Any]:
    """Read each iterable once. Returns the job's `read` and `text`, as the file needs them."""
    read, text = (_part(job, name) for name in ("read", "text"))
    items = _items(texts, "texts")
    first = next(items, _ENDED)
    if first is _ENDED:
        raise InvalidInput("texts is empty. A generator can be read only once.", param="texts")
    form = _form(first, 0)
    if isinstance(first, tuple) and len(first) == 2 and _learns_from_pairs(job):
        first, items, form = _pair(first, 0), map(_pair, items, count(1)), "record"
        read |= {"field": "text", "pair_field": "pair"}
    if form == "token list":
        text.setdefault("tokenizer", "tokens")
    if form != "record" and read.setdefault("field", "text") != "text":
        raise InvalidInput("read.field is for records and files; remove it.", param="read.field")
    if job["algorithm"] == "classifier" and form != "record" and labels is None:
        raise InvalidInput("A classifier needs labels=, with one for each text.", param="labels")
    records = _records(chain([first], items), form)
    for name, values in (("label", labels), ("id", ids)):
        if values is not None:
            key = read.setdefault(f"{name}_field", f"_{name}")
            records = _with_values(records, key, _items(values, f"{name}s"), f"{name}s")
    with path.open("wb") as file:
        for number, record in enumerate(records):
            file.write(_line(record, number))
    return {"read": read | {"format": "jsonl", "encoding": "utf-8"}, "text": text}


def _learns_from_pairs(job: Mapping[str, Any]) -> bool:
    algorithm = ALGORITHMS.get(str(job["algorithm"]))
    return algorithm is not None and algorithm.learns_from_pairs


def _pair(item: Any, number: int) -> dict[str, Any]:
    if not (isinstance(item, tuple) and len(item) == 2):
        raise InvalidInput(
            f"texts[0] is a pair, and texts[{number}] is not. Give tokens as lists, not tuples.",
            param="texts",
        )
    return {"text": item[0], "pair": item[1]}


def _part(job: Mapping[str, Any], name: str) -> dict[str, Any]:
    part = job.get(name) or {}
    if not isinstance(part, Mapping):
        raise InvalidInput(f"{name} takes a dict of settings. Texts go in texts.", param=name)
    return dict(part)


def _items(given: Any, name: str) -> Iterator[Any]:
    """Return an iterator. Refuse a string, table or mapping, which would be misread."""
    if isinstance(given, str | bytes | PathLike):
        problem = "takes a list, even of one item" + (
            ". For a path, use files=" * (name == "texts")
        )
    elif hasattr(given, "columns"):
        problem = 'takes one column, as in df["text"], or records, as in df.to_dict("records")'
    elif hasattr(given, "toarray"):
        problem = "takes a list with an item for each text, not a sparse matrix"
    elif isinstance(given, Mapping):
        problem = "takes a list, not a mapping; give its values"
    elif not isinstance(given, Iterable):
        problem = f"takes a list or another iterable, not {given!r:.60}"
    else:
        return iter(given)
    raise InvalidInput(f"{name} {problem}.", param=name)


def _form(item: Any, number: int) -> str:
    if isinstance(item, str):
        return "string"
    if isinstance(item, Mapping):
        return "record"
    if isinstance(item, Iterable) and not isinstance(item, bytes | PathLike):
        return "token list"
    remedy = 'Drop it, or make it ""'
    if isinstance(item, bytes | PathLike):
        remedy = "Decode it" if isinstance(item, bytes) else "For paths, use files="
    raise InvalidInput(
        f"texts[{number}] is {item!r:.60}, not a string, a token list or a record. {remedy}.",
        param="texts",
    )


def _records(items: Iterator[Any], form: str) -> Iterator[dict[Any, Any]]:
    for number, item in enumerate(items):
        if (found := _form(item, number)) != form:
            raise InvalidInput(
                f"texts[{number}] is a {found}, and texts[0] is a {form}. Give all in one form.",
                param="texts",
            )
        if form == "record":
            yield dict(item)
        else:
            yield {"text": item if form == "string" else list(item)}


def _with_values(
    records: Iterator[dict[Any, Any]], key: str, values: Iterator[Any], name: str
) -> Iterator[dict[Any, Any]]:
    for number, (record, value) in enumerate(zip_longest(records, values, fillvalue=_ENDED)):
        if not isinstance(record, dict) or value is _ENDED:
            shorter = name if value is _ENDED else "texts"
            raise InvalidInput(
                f"texts and {name} must be equally long, but {shorter} ends after {number:,}.",
                param=name,
            )
        record[key] = value
        yield record


def _line(record: dict[Any, Any], number: int) -> bytes:
    try:
        return orjson.dumps(record, _plain, _OPTIONS)
    except orjson.JSONEncodeError as error:
        long = {k: str(v) for k, v in record.items() if type(v) is int and abs(v) >= 2**63}
        if long:  # orjson writes no integer of over 64 bits.
            return _line(record | long, number)
        raise InvalidInput(
            f"texts[{number}] cannot be stored ({error}). Use strings, numbers and lists of them.",
            param="texts",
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
