"""Parsing a query's JSON body into its request."""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from app.large_bodies.long_lists import ListField, LongList, list_fields, split_long_lists
from wordkiln.core.queries.limits import check_batch_size
from wordkiln.core.specs.validation import invalid_fields, shifted

# The batch of a larger body is parsed again each time that it is read, to save memory.
_MAX_EAGER_BYTES = 2**21


class _LazyList:
    """A long list of a request, whose items are parsed and validated on each iteration."""

    def __init__(self, model: type[BaseModel], source: LongList) -> None:
        self._model, self._source = _without_required_fields(model), source

    def __len__(self) -> int:
        return len(self._source)

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._source.parse(self._parse_chunk))

    def _parse_chunk(self, items: bytes, first: int) -> Any:
        field = self._source.path
        body = b'{"%b":%b}' % (field.encode(), items)
        return getattr(parse_whole(self._model, body, first), field)


def parse_whole(model: type[BaseModel], body: bytes, first: int = 0) -> Any:
    """Parse a body in one call. Error messages number its list's items from `first`."""
    try:
        return model.model_validate_json(body, strict=True)
    except ValidationError as error:
        raise invalid_fields(shifted(error, first)) from None


def parse_in_chunks(model: type[BaseModel], body: bytes) -> Any:
    """Parse a large body. The batch of a very large one is validated only as it is read."""
    fields = _top_level_lists(model)
    rest, lists = split_long_lists(body, fields)
    for each in lists:
        check_batch_size(len(each), each.path)
        each.check_length(fields[each.path].max_items)
    request = parse_whole(model, rest)
    lazy = getattr(model, "batch", None) if len(body) > _MAX_EAGER_BYTES else None
    values = {each.path: _LazyList(model, each) for each in lists}
    return request.model_copy(
        update={field: items if field == lazy else list(items) for field, items in values.items()}
    )


@cache
def _top_level_lists(model: type[BaseModel]) -> dict[str, ListField]:
    return {path: field for path, field in list_fields(model).items() if "." not in path}


@cache
def _without_required_fields(model: type[BaseModel]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (field.rebuild_annotation(), None)
        for name, field in model.model_fields.items()
        if field.is_required()
    }
    return create_model(model.__name__, __base__=model, **fields)
