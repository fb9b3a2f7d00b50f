"""What a version keeps of its training rows, to quote them and to learn from them again."""

from functools import cached_property
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from wordkiln.classify.results import MapPoint, Suspect
from wordkiln.jit.arrays import Array, Arrays
from wordkiln.storage.checks import ArrayCheck
from wordkiln.text.streams import DOCUMENT_END, as_lines

FIRST, LATER, DISCOVERED = range(3)
"""The kinds of row: labelled, and among those that the report's accuracy is on; labelled since; and
given its label by `topics`."""

Source = tuple[str, list[int], list[str | None] | None]
"""A run of rows: their file, their rows in it, and any ids."""
Description = tuple[list[str], list[str]]
"""A label's keywords and examples."""

_QUOTED_CHARS = 200
_JSON: dict[str, TypeAdapter[Any]] = {
    "row_sources": TypeAdapter(list[Source]),
    "label_descriptions": TypeAdapter(list[Description]),
    "suspects": TypeAdapter(list[Suspect]),
    "map": TypeAdapter(list[MapPoint]),
    "merged_labels": TypeAdapter(list[str]),
}


def quoted(document: str) -> str:
    text = as_lines(document)
    return text if len(text) <= _QUOTED_CHARS else text[: _QUOTED_CHARS - 1] + "…"


def store_json(**values: Any) -> dict[str, Array]:
    """Return the arrays of the lists that are not empty."""
    packed = {
        name: _JSON[name].dump_json(own, warnings=False) for name, own in values.items() if own
    }
    return {name: np.frombuffer(content, np.uint8) for name, content in packed.items()}


def read_json(arrays: Arrays, name: str) -> list[Any]:
    return [*_JSON[name].validate_json(arrays[name].tobytes())] if name in arrays else []


def stored_documents(arrays: Arrays, name: str = "row_text") -> list[str]:
    return str(arrays[name].data, "utf-8").split(DOCUMENT_END)[:-1] if name in arrays else []


def row_kinds(arrays: Arrays) -> Array:
    """Release 0.2.0 stored no kinds."""
    return arrays.get("row_kinds", np.zeros(len(arrays["row_label_bounds"]) - 1, np.uint8))


class StoredRows:
    """A version's lists, each read when it is first asked for."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays

    @cached_property
    def suspects(self) -> list[Suspect]:
        return read_json(self._arrays, "suspects")

    @cached_property
    def map(self) -> list[MapPoint]:
        return read_json(self._arrays, "map")

    @cached_property
    def labelled(self) -> set[str]:
        """The texts that someone has labelled."""
        if not (documents := stored_documents(self._arrays)):
            return set()
        kinds = row_kinds(self._arrays).tolist()
        return {text for text, kind in zip(documents, kinds, strict=True) if kind != DISCOVERED}


def check_lists(check: ArrayCheck, labels: int, rows: int) -> None:
    found = {}
    for name in (name for name in _JSON if name in check):
        try:
            found[name] = _JSON[name].validate_json(check.text(name).tobytes())
        except ValidationError:
            check.require(False, name, "must be the JSON list that a job writes")
    described = len(found.get("label_descriptions", range(labels)))
    check.require(described == labels, "label_descriptions", "must have one for each label")
    if sources := found.get("row_sources"):
        are_even = all(ids is None or len(ids) == len(own) for _, own, ids in sources)
        check.require(
            are_even and sum(len(own[1]) for own in sources) == rows,
            "row_sources",
            "must have each row",
        )
    if "row_kinds" in check:
        check.integers("row_kinds", np.uint8, rows, below=DISCOVERED + 1)
    if "unfit_text" in check:
        check.require(
            check.text("unfit_text")[-1:] == ord(DOCUMENT_END), "unfit_text", "must end a document"
        )
