"""Which rules of cutting a version was trained with, so that it keeps to them ever after."""

from functools import cache
from importlib.util import find_spec
from typing import NamedTuple, Self

from wordkiln.core.specs.text import TextSpec
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Arrays
from wordkiln.text.streams import as_stream, as_tokens


class Rules(NamedTuple):
    """A version stores the names of those that hold. One from release 0.1.0 has none."""

    phrase_gaps: bool = False
    """Punctuation and dropped words keep their neighbours from forming a phrase."""
    accents_only: bool = False
    """`strip_accents` leaves the marks of Japanese, Thai and the scripts of India alone."""
    word_lists: bool = False
    """User words may be lines of a jieba dictionary, and stop words outrank the segmenter."""
    japanese: bool = False
    """Kana and kanji are cut by MeCab."""
    thai: bool = False
    """Thai, Lao, Khmer and Burmese are cut by ICU."""

    @classmethod
    def current(cls, spec: TextSpec) -> Self:
        """The rules for a new version, with the segmenters that this machine has."""
        japanese = spec.tokenizer == "auto" and spec.language == "japanese"
        return cls(
            phrase_gaps=True,
            accents_only=True,
            word_lists=True,
            japanese=japanese and has_mecab(),
            thai=spec.tokenizer in ("auto", "fine") and is_installed("icu4py"),
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        names = as_tokens(arrays["text_rules"]) if "text_rules" in arrays else []
        if not set(names) <= set(cls._fields):
            raise InvalidInput(
                "The version cuts text by rules that this release lacks. Upgrade Wordkiln."
            )
        return cls(**dict.fromkeys(names, True))

    def arrays(self) -> dict[str, Array]:
        names = [name for name, holds in self._asdict().items() if holds]
        return {"text_rules": as_stream(names)} if names else {}


def has_mecab() -> bool:
    return is_installed("fugashi") and is_installed("ipadic")


@cache
def is_installed(package: str) -> bool:
    return find_spec(package) is not None
