"""A change to an index's documents, and the bytes in which a server's log keeps it.

A change holds documents as they were read, and no terms, so it applies to any version of an index.
"""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson
import zstandard

from wordkiln.errors import DamagedVersion
from wordkiln.readers.parsers.results import Outline, Section
from wordkiln.search.segment import KEY_BYTES
from wordkiln.search.writing.drafts import Embedded


class Entry(NamedTuple):
    """A document to add, or to replace the one with its id."""

    id: str | None
    """Without one, it gets the index's next number."""
    text: str
    outline: Outline | None
    fields: dict[str, Any]
    itemized: bool = False
    file_hash: int = 0


class Change(NamedTuple):
    documents: Sequence[Entry]
    remove: Sequence[str]
    encoded: tuple[str, Embedded] | None = None
    """A pretrained encoder's hash and its vectors of the passages, so that they are made once."""


def pack_changes(changes: Sequence[Change]) -> bytes:
    listed = [
        {"documents": change.documents, "remove": change.remove, **_packed_vectors(change)}
        for change in changes
    ]
    return zstandard.ZstdCompressor(1, write_checksum=True).compress(orjson.dumps(listed, tuple))


def unpack_changes(content: bytes, name: str) -> list[Change]:
    """Return the changes of one write. `name` is that of a version that has them."""
    try:
        return [
            Change([*map(_entry, change["documents"])], change["remove"], _vectors(change))
            for change in orjson.loads(zstandard.decompress(content))
        ]
    except (zstandard.ZstdError, ValueError) as error:
        raise DamagedVersion(
            f"{name} is damaged: a write in the database cannot be read ({error}). Restore it from "
            "a backup, or build the index again."
        ) from None


def _entry(values: list[Any]) -> Entry:
    entry = Entry(*values)
    if entry.outline is None:
        return entry
    title, sections = entry.outline
    outline = Outline(
        title, [Section(start, tuple(above), page) for start, above, page in sections]
    )
    return entry._replace(outline=outline)


def _packed_vectors(change: Change) -> dict[str, Any]:
    if not change.encoded:
        return {}
    encoder, (rows, starts, keys) = change.encoded
    arrays = {"vectors": rows, "starts": starts, "keys": keys}
    packed = {name: b64encode(np.asarray(own).tobytes()).decode() for name, own in arrays.items()}
    return {"encoder": encoder, **packed}


def _vectors(change: dict[str, Any]) -> tuple[str, Embedded] | None:
    if "encoder" not in change:
        return None
    starts = np.frombuffer(b64decode(change["starts"]), np.int64)
    rows = np.frombuffer(b64decode(change["vectors"]), np.float32).reshape(starts[-1], -1)
    keys = np.frombuffer(b64decode(change["keys"]), np.uint8).reshape(-1, KEY_BYTES)
    return change["encoder"], Embedded(rows, starts, keys)
