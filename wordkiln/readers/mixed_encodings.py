"""Refusing a job whose files are in different encodings, since no `read.encoding` suits them."""

import codecs
from collections.abc import Iterable

from wordkiln.errors import InvalidInput
from wordkiln.readers.unpack import Member

_SAMPLE_BYTES = 1 << 19
# A word or two in another encoding may be valid UTF-8 by chance.
_LEAST_EXTRA_BYTES = 6


def refuse_mixed_encodings(members: Iterable[Member]) -> None:
    """Raise InvalidInput if one of these text files starts as UTF-8 and another does not."""
    names: dict[bool, str] = {}
    for member in members:
        sample = member.stream.read(_SAMPLE_BYTES)
        try:
            text = codecs.getincrementaldecoder("utf-8")().decode(sample)
        except UnicodeError:
            names.setdefault(False, member.name)
        else:
            if len(sample) - len(text) >= _LEAST_EXTRA_BYTES:
                names.setdefault(True, member.name)
        if len(names) == 2:
            raise InvalidInput(
                f"The files differ in their encoding: {names[True]} is UTF-8, and {names[False]} "
                "is not. Save them all in one encoding, such as UTF-8.",
                param="files",
            )
