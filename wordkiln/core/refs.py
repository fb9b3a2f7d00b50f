"""A ref names a version: `wiki@3`, `wiki@staging`, or `wiki`, which means `wiki@live`."""

import re
from typing import NamedTuple, Self

from wordkiln.errors import InvalidInput

DEFAULT_ALIAS = "live"

_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
_REF = re.compile(f"({_NAME})(?:@({_NAME}))?")


def is_ref(text: str) -> bool:
    return bool(_REF.fullmatch(text))


class Ref(NamedTuple):
    model: str
    target: int | str
    """A version's number, or an alias."""

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _REF.fullmatch(text)
        if match is None:
            raise InvalidInput(
                f"{text[:200]!r} does not name a version; write it like wiki, wiki@3 or "
                "wiki@staging.",
                param="model",
            )
        model, target = match.groups(DEFAULT_ALIAS)
        return cls(model, int(target) if target.isdigit() else target)

    def __str__(self) -> str:
        return f"{self.model}@{self.target}"
