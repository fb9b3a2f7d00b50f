"""The keys of a file that is being read: decoded, and chosen by `limit` and `words`."""

import codecs
from collections import Counter
from collections.abc import Sequence

from wordkiln.errors import InvalidInput
from wordkiln.words.spec.importing import ImportParams

MAX_KEY_BYTES = 2**16
# Big downloads hold a few corrupt keys. More than this share means another encoding.
_MAX_CORRUPT_SHARE = 0.01

_REPEATED = "key(s) came again, and the first vector of each was kept"
_BLANK = "row(s) had no key, and were skipped"
_TRUNCATED = (
    "key(s) were cut in the middle of a character, which now reads as \ufffd (if the file is in "
    "another encoding, set read.encoding)"
)
_CORRUPT = (
    "key(s) had bytes that are not text, which now read as \ufffd (if the file is in another "
    "encoding, set read.encoding)"
)
_ABSENT = "word(s) of params.words are not in the file"


class KeyCollector:
    def __init__(self, params: ImportParams, encoding: str) -> None:
        self._encoding = encoding
        self._wanted = dict.fromkeys(params.words) if params.words else None
        self._max_keys = min(params.limit or 2**31 - 1, len(self._wanted or ()) or 2**31 - 1)
        self._kept: dict[str, None] = {}
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self.rows_seen = 0

    @property
    def full(self) -> bool:
        """Whether no later row could be kept."""
        return len(self._kept) >= self._max_keys

    def choose(self, keys: Sequence[bytes]) -> list[int]:
        """Take the next rows' keys, and return the positions of the rows to keep."""
        chosen = []
        for position, raw in enumerate(keys):
            if self.full:
                break
            self.rows_seen += 1
            try:
                key = raw.decode(self._encoding)
            except UnicodeError:
                key = self._decode_invalid(raw)
            if not key:
                self.note(_BLANK, f"row {self.rows_seen}")
            elif key in self._kept:
                self.note(_REPEATED, quote(key))
            elif self._wanted is None or key in self._wanted:
                self._kept[key] = None
                chosen.append(position)
        return chosen

    def note(self, warning: str, example: str) -> None:
        """Count one occurrence of a warning, and keep its first example."""
        self._counts[warning] += 1
        self._examples.setdefault(warning, example)

    def finish(self) -> tuple[list[str], list[str]]:
        """The words that were kept, and the warnings."""
        if self._counts[_CORRUPT] > _MAX_CORRUPT_SHARE * self.rows_seen:
            raise InvalidInput(
                f"{self._counts[_CORRUPT]:,} of its keys are not {self._encoding} text; the "
                f"first is {self._examples[_CORRUPT]}. Set read.encoding, for example to gb18030 "
                "or latin-1.",
                param="read.encoding",
            )
        if self._wanted and not self._kept:
            raise InvalidInput(
                "it has none of params.words. Spell them as the file does, case included.",
                param="params.words",
            )
        if not self._kept:
            raise InvalidInput("it holds no vectors. Check that the file is complete.")
        if self._wanted and not self.full:
            for word in self._wanted:
                if word not in self._kept:
                    self.note(_ABSENT, quote(word))
        warnings = [
            f"{count:,} {warning}; the first is {self._examples[warning]}."
            for warning, count in self._counts.items()
        ]
        return list(self._kept), warnings

    def _decode_invalid(self, raw: bytes) -> str:
        """Decode an invalid key with replacement characters, and count it as truncated or corrupt.

        The C tool truncates long words at a byte limit, even inside a character.
        """
        try:
            codecs.getincrementaldecoder(self._encoding)().decode(raw, final=False)
            warning = _TRUNCATED
        except UnicodeError:
            warning = _CORRUPT
        self.note(warning, f"{raw[:40]!r} in row {self.rows_seen}")
        return raw.decode(self._encoding, "replace")


def quote(key: str | bytes) -> str:
    """Return a key or a field, quoted and truncated for a message."""
    text = key[:160].decode(errors="replace") if isinstance(key, bytes) else key
    return repr(text if len(text) <= 40 else text[:40] + "…")
