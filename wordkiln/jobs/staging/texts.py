"""Writing texts from memory as JSON Lines, so that one reader serves them and files alike."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from wordkiln.core.specs.validation import invalid_fields
from wordkiln.errors import InvalidInput
from wordkiln.readers.json_lines import as_json_line
from wordkiln.registry import ALGORITHMS
from wordkiln.search.writes import WriteRequest

_ENDED = object()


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
            file.write(as_json_line(record, f"texts[{number}]", "texts"))
    return {"read": read | {"format": "jsonl", "encoding": "utf-8"}, "text": text}


def write_request(documents: Any, remove: Any, **more: Any) -> WriteRequest:
    """Return the request of an index's `update`, from any iterables."""
    given = {"documents": documents, "remove": remove}
    listed = {name: [*_items(own, name)] for name, own in given.items() if own is not None}
    ids = [id_.item() if hasattr(id_, "item") else id_ for id_ in listed.get("remove", ())]
    try:
        return WriteRequest.model_validate(listed | {"remove": ids} | more)
    except ValidationError as error:
        raise invalid_fields(error.errors()) from None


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
