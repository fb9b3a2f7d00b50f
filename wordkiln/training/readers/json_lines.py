"""The text of each record in a JSON Lines file."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from wordkiln.errors import InvalidInput

_ONE_A_LINE = (
    "JSON Lines has one whole object on each line; `jq -c '.[]'` makes that from an array. "
    "For plain text, set read.format to text."
)

# Numbers stay as written, as they would in a CSV cell. pandas writes NaN for an empty one.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)


def json_texts(name: str, lines: Iterable[str], field: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            yield _text(_record(line), field)
        except InvalidInput as fault:
            raise InvalidInput(f"{name}, line {number:,}: {fault}", param=fault.param) from None


def _record(line: str) -> dict[str, Any]:
    try:
        record = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON ({error.msg}, at character {error.pos + 1:,})"
    except RecursionError:
        cause = "it is nested too deeply"
    else:
        if isinstance(record, dict):
            return record
        cause = "it is not a JSON object"
    raise InvalidInput(f"{cause}. {_ONE_A_LINE}", param="files")


def _text(record: dict[str, Any], field: str) -> str:
    match _value(record, field):
        case str(text):
            return text
        case None:
            return ""
        case list(parts) if all(isinstance(part, str) for part in parts):
            return "\n".join(parts)
    raise InvalidInput(
        f"{field!r} holds neither a string nor a list of strings. Set read.field to the key that "
        "has the text; `outer.inner` reaches into an object.",
        param="read.field",
    )


def _value(record: dict[str, Any], field: str) -> Any:
    """The key as written; or the only one in another letter case; or a path with dots."""
    if field in record:
        return record[field]
    alike = [key for key in record if key.strip().casefold() == field.strip().casefold()]
    if len(alike) == 1:
        return record[alike[0]]
    outer, _, inner = field.partition(".")
    if inner and isinstance(nested := _value(record, outer), dict | None):
        return None if nested is None else _value(nested, inner)
    keys = ", ".join(repr(key[:40]) for key in list(record)[:20]) or "none"
    raise InvalidInput(
        f"the record has no key {field!r}; it has {keys}. Set read.field to the one that holds "
        "the text, and give it to every record (null will do).",
        param="read.field",
    )
