"""From a query's JSON body to its request. The long lists of a large one are parsed in pieces."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from app.json_pieces import PIECE_BYTES, Piece, check_weight, cut_fields, cut_items, measure
from wordkiln.core.queries.limits import check_batch_size
from wordkiln.core.specs.validation import invalid_fields, shifted
from wordkiln.errors import InvalidInput
from wordkiln.runtime.pacing import pause

# Up to this size, a body's batch is parsed once and kept.
_KEPT_BYTES = 2**21
_LIST = re.compile(
    rb'\s{0,999}"(words|texts|queries|pairs|documents|input|within|exclude)"\s{0,999}:\s{0,999}\['
)


class LongList:
    """A list in a body, whose items are parsed and validated each time that they are read."""

    def __init__(
        self, body: bytes, model: type[BaseModel], field: str, pieces: list[Piece]
    ) -> None:
        self._body, self._field, self._pieces = memoryview(body), field, pieces
        self._model = _needing_no_field(model)

    def __len__(self) -> int:
        return sum(piece.items for piece in self._pieces)

    def __iter__(self) -> Iterator[Any]:
        field, first = self._field, 0
        for start, end, count, *_ in self._pieces:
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
        raise invalid_fields(shifted(error, first)) from None


def parse_in_pieces(model: type[BaseModel], body: bytes) -> Any:
    """The batch of a very large body stays a `LongList`, which is validated as it is read."""
    weight = measure(body, 0, len(body)).weight
    rest, at, lists = [], 0, {}
    for field, pieces in _long_lists(model, body).items():
        _check_count(model, field, sum(piece.items for piece in pieces))
        weight -= sum(piece.weight for piece in pieces)
        # The rest of the body is validated with the first piece for the whole list.
        rest.append(body[at : pieces[0].end])
        at, lists[field] = pieces[-1].end, LongList(body, model, field, pieces)
    check_weight(weight, None)
    asked = parse_whole(model, b"".join([*rest, body[at:]]))
    unread = getattr(model, "batch", None) if len(body) > _KEPT_BYTES else None
    return asked.model_copy(
        update={field: items if field == unread else list(items) for field, items in lists.items()}
    )


def _long_lists(model: type[BaseModel], body: bytes) -> dict[str, list[Piece]]:
    """In the body's order. Whatever is unusual is left uncut, for the parser to judge."""
    lists, seen = dict[str, list[Piece]](), set[bytes]()
    for start, end, *_ in cut_fields(body):
        name = body[start : min(end, start + 1024)].partition(b":")[0].strip()
        if name in seen:
            return {}
        seen.add(name)
        found = _LIST.match(body, start)
        if found and found[1].decode() in model.model_fields and end - start > PIECE_BYTES:
            lists[found[1].decode()] = list(cut_items(body, found.end()))
    for field, pieces in lists.items():
        check_weight(max(piece.weight for piece in pieces), field)
    return {field: pieces for field, pieces in lists.items() if len(pieces) > 1}


def _check_count(model: type[BaseModel], field: str, count: int) -> None:
    check_batch_size(count, field)
    for rule in model.model_fields[field].metadata:
        if count > (most := getattr(rule, "max_length", None) or count):
            raise InvalidInput(f"{field}: List should have at most {most} items.", param=field)


@cache
def _needing_no_field(model: type[BaseModel]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (field.rebuild_annotation(), None)
        for name, field in model.model_fields.items()
        if field.is_required()
    }
    return create_model(model.__name__, __base__=model, **fields)
