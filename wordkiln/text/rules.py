"""The tokeniser rules that a version was trained with, and keeps when it is fine-tuned."""

from functools import cache
from importlib.util import find_spec
from typing import NamedTuple, Self

from wordkiln.core.specs.text import TextSpec
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Arrays
from wordkiln.text.streams import as_stream, as_tokens

REVISION = 2

_FLAGS = ("japanese", "thai", "search")
# Format 2 stored revision 2 as these three names, which always came together.
_FORMAT_2_NAMES = {"phrase_gaps", "accents_only", "word_lists"}
STORED_NAMES = {"revision_2", *_FLAGS, *_FORMAT_2_NAMES}


class Rules(NamedTuple):
    """The rules are stored as names in the array `text_rules`. Revision 1 has no such array."""

    revision: int = 1
    """Revision 1 is release 0.1.0's. Revision 2 made three changes:

    - Punctuation and dropped words keep their neighbours from forming a phrase.
    - `strip_accents` leaves the marks of Japanese, Thai and the scripts of India alone.
    - User words may be lines of a jieba dictionary, and stop words outrank the segmenter.
    """
    japanese: bool = False
    """Whether MeCab segments kana and kanji."""
    thai: bool = False
    """Whether ICU segments Thai, Lao, Khmer and Burmese."""
    search: bool = False
    """Whether tokens become the words and terms of `text.analysis`, as a new index's do."""

    @classmethod
    def current(cls, spec: TextSpec) -> Self:
        """Return the rules for a new version, with the segmenters that this machine has."""
        japanese = spec.tokenizer == "auto" and "japanese" in spec.languages and has_mecab()
        return cls(
            REVISION, japanese, spec.tokenizer in ("auto", "fine") and is_installed("icu4py")
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        names = set(as_tokens(arrays["text_rules"]) if "text_rules" in arrays else [])
        if not names <= STORED_NAMES:
            raise InvalidInput(
                "The version tokenises text by rules that this release lacks. Upgrade Wordkiln."
            )
        revision = 2 if "revision_2" in names or names >= _FORMAT_2_NAMES else 1
        return cls(revision, *(flag in names for flag in _FLAGS))

    def arrays(self) -> dict[str, Array]:
        names = [f"revision_{self.revision}"] if self.revision > 1 else []
        names += [name for name in _FLAGS if getattr(self, name)]
        return {"text_rules": as_stream(names)} if names else {}


def has_mecab() -> bool:
    return is_installed("fugashi") and is_installed("ipadic")


@cache
def is_installed(package: str) -> bool:
    return find_spec(package) is not None
