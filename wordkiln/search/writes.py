"""The request that adds, replaces and removes an index's documents, and its result."""

from itertools import pairwise
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from wordkiln.core.queries.limits import LIMITS
from wordkiln.core.refs import DEFAULT_ALIAS
from wordkiln.core.specs.base import AliasName, Spec
from wordkiln.errors import TooLarge
from wordkiln.search.spec import DocumentId

MAX_WRITTEN = 10_000
"""The most documents in one write to a server, and the most ids to remove."""
_MOST_KEYS = 20

Heading = Annotated[str, Field(max_length=1000)]
Place = Annotated[int, Field(ge=0, lt=2**31)]


class _Bounded(Spec):
    @model_validator(mode="before")
    @classmethod
    def _is_within_limits(cls, given: Any) -> Any:
        """Refuse what is too large before any of it is validated."""
        if isinstance(given, dict) and LIMITS.get():
            if len(given) > _MOST_KEYS:
                raise ValueError("there are far too many fields")
            for name in given.keys() & {"documents", "parsed", "remove"}:
                if isinstance(given[name], list) and len(given[name]) > MAX_WRITTEN:
                    raise TooLarge(
                        f"{name} has {len(given[name]):,} items, and the limit is {MAX_WRITTEN:,}. "
                        "Send smaller batches, or train a job with this index as its base.",
                        param=name,
                    )
        return given


class ParsedDocument(_Bounded):
    """A document that the client has read from a file, as `wordkiln sync` does."""

    id: str
    text: str
    title: Heading | None = None
    sections: list[tuple[Place, Annotated[list[Heading], Field(fail_fast=True)], Place | None]] = (
        Field([], fail_fast=True)
    )
    """Where each section starts, in characters; the headings above it; and its page."""
    fields: dict[str, Any] = Field({})
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    """That of its file."""

    @model_validator(mode="after")
    def _sections_are_in_order(self) -> Self:
        starts = [*([section[0] for section in self.sections] or [0]), len(self.text)]
        if starts[0] or any(before > after for before, after in pairwise(starts)):
            raise ValueError("sections must start at 0, and rise within the text")
        return self


class WriteRequest(_Bounded):
    documents: list[Any] = Field([], examples=[[{"id": "pin", "text": "Resetting a PIN"}]])
    """Records, with the fields that the index was built from. Each replaces any with its id."""
    remove: list[DocumentId] = Field([], fail_fast=True)
    """The ids of documents to take out. One that the index lacks is ignored."""
    parsed: list[ParsedDocument] = Field([], fail_fast=True)
    alias: AliasName = DEFAULT_ALIAS
    """The alias whose version is changed, and which then moves to the new one."""


class Counts(NamedTuple):
    added: int = 0
    replaced: int = 0
    removed: int = 0


def file_hash(sha256: str) -> int:
    """Return the part of a file's SHA-256 that an index keeps. It is 0 for none."""
    return int(sha256[:15] or "0", 16)
