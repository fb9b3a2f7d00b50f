"""From a query's JSON body to its request, a piece at a time.

The parser holds the interpreter until it is done, and a parsed value takes many times the memory of
its JSON. So the long lists of a large body are cut between their items, and parsed piece by piece.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ValidationError, create_model

from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.native.json_spans import measure_json
from wordkiln.pacing import pause
from wordkiln.queries.limits import check_batch_size
from wordkiln.specs.validation import invalid_fields

PIECE_BYTES = 2**16
MAX_PIECE_VALUES = 300_000
# A list, an object or a field takes about as long to parse as this many plain values.
VALUES_PER_CONTAINER = 4

# Up to this size, a body's batch is parsed once and kept.
_KEPT_BYTES = 2**21
_MOST_FIELDS = 64
_OBJECT = re.compile(rb"[ \t\r\n]{0,999}\{")
_LIST = re.compile(
    rb'\s{0,999}"(words|texts|queries|pairs|documents|input|within|exclude)"\s{0,999}:\s{0,999}\['
)


class _Piece(NamedTuple):
    start: int
    end: int
    items: int
    weight: int


class LongList:
    """A list in a body, whose items are parsed and validated each time that they are read."""

    def __init__(
        self, body: bytes, model: type[BaseModel], field: str, pieces: list[_Piece]
    ) -> None:
        self._body, self._field, self._pieces = memoryview(body), field, pieces
        self._model = _needing_no_field(model)

    def __len__(self) -> int:
        return sum(piece.items for piece in self._pieces)

    def __iter__(self) -> Iterator[Any]:
        field, first = self._field, 0
        for start, end, count, _ in self._pieces:
            pause()
            text = b"".join([b'{"%b":[' % field.encode(), self._body[start:end], b"]}"])
            items = getattr(parse_whole(self._model, text, first), field)
            if len(items) != count:
                raise InvalidInput(f"The body is not valid JSON: {field} has a stray comma.")
            yield from items
            first += count


def parse_whole(model: type[BaseModel], body: bytes, first: int = 0) -> Any:
    """`first` is the place, in the client's list, of the first item of the list in this body."""
    try:
        return model.model_validate_json(body, strict=True)
    except ValidationError as error:
        findings: list[Any] = error.errors(include_url=False, include_input=False)
    for finding in findings[:100]:
        match finding["loc"]:
            case (field, int(place), *within):
                finding["loc"] = (field, first + place, *within)
    raise invalid_fields(findings)


def parse_in_pieces(model: type[BaseModel], body: bytes) -> Any:
    """The batch of a very large body stays a `LongList`, which is validated as it is read."""
    text = np.frombuffer(body, np.uint8)
    weight = _piece(text, 0, len(text)).weight
    rest, at, lists = [], 0, {}
    for field, pieces in _long_lists(model, body).items():
        _check_count(model, field, sum(piece.items for piece in pieces))
        weight -= sum(piece.weight for piece in pieces)
        # The rest of the body is validated with the first piece for the whole list.
        rest.append(body[at : pieces[0].end])
        at, lists[field] = pieces[-1].end, LongList(body, model, field, pieces)
    _check_weight(weight, None)
    asked = parse_whole(model, b"".join([*rest, body[at:]]))
    unread = getattr(model, "batch", None) if len(body) > _KEPT_BYTES else None
    return asked.model_copy(
        update={field: items if field == unread else list(items) for field, items in lists.items()}
    )


def _long_lists(model: type[BaseModel], body: bytes) -> dict[str, list[_Piece]]:
    """In the body's order. Whatever is unusual is left uncut, for the parser to judge."""
    text, lists, seen = np.frombuffer(body, np.uint8), dict[str, list[_Piece]](), set[bytes]()
    opening = _OBJECT.match(body)
    fields = _pieces(text, opening.end(), 0) if opening else iter(())
    for _, (start, end, _, _) in zip(range(_MOST_FIELDS), fields, strict=False):
        name = body[start : min(end, start + 1024)].partition(b":")[0].strip()
        if name in seen:
            return {}
        seen.add(name)
        found = _LIST.match(body, start)
        if found and found[1].decode() in model.model_fields and end - start > PIECE_BYTES:
            lists[found[1].decode()] = list(_pieces(text, found.end(), PIECE_BYTES))
    for field, pieces in lists.items():
        _check_weight(max(piece.weight for piece in pieces), field)
    return {field: pieces for field, pieces in lists.items() if len(pieces) > 1}


def _pieces(text: np.ndarray, start: int, least: int) -> Iterator[_Piece]:
    while True:
        pause()
        yield (piece := _piece(text, start, least))
        if piece.end == len(text) or text[piece.end] != ord(","):
            return
        start = piece.end + 1


def _piece(text: np.ndarray, start: int, least: int) -> _Piece:
    pause(least * 1e-9)
    end, items, values, containers, _ = measure_json(text, start, least)
    return _Piece(start, end, items, values + VALUES_PER_CONTAINER * containers)


def _check_count(model: type[BaseModel], field: str, count: int) -> None:
    check_batch_size(count, field)
    for rule in model.model_fields[field].metadata:
        if count > (most := getattr(rule, "max_length", None) or count):
            raise InvalidInput(f"{field}: List should have at most {most} items.", param=field)


def _check_weight(weight: int, field: str | None) -> None:
    if weight > MAX_PIECE_VALUES:
        place = f"One item of {field}" if field else "Apart from its batch, the body"
        raise TooLarge(
            f"{place} has more than the server parses at once, which is about "
            f"{MAX_PIECE_VALUES:,} values. Split it, or send a long text as one string.",
            param=field,
        )


@cache
def _needing_no_field(model: type[BaseModel]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (field.rebuild_annotation(), None)
        for name, field in model.model_fields.items()
        if field.is_required()
    }
    return create_model(model.__name__, __base__=model, **fields)
