"""The settings for tokenising a job's text."""

import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, StringConstraints, field_validator, model_validator

from wordkiln.core.specs.base import MAX_LISTED, Spec
from wordkiln.core.specs.languages import Language, StemLanguage, StopList

DEFAULT_PATTERN = r"(?u)\b\w\w+\b"

ListedWord = Annotated[str, StringConstraints(max_length=200)]
WordList = Annotated[list[ListedWord], Field(max_length=MAX_LISTED, fail_fast=True)]
Languages = Annotated[list[Language], Field(min_length=1, max_length=20)]


class PhraseSpec(Spec):
    passes: int = Field(1, ge=0, le=8)
    """Each pass joins pairs, so it can lengthen phrases: new_york, then new_york_times."""
    scorer: Literal["mikolov", "npmi"] = "mikolov"
    """How many times likelier than chance a pair is, or its normalised mutual information."""
    delta: float = Field(5, ge=0, le=1e12)
    """A pair must be seen more often than this. mikolov also takes it off the pair's count."""
    threshold: float | None = None
    """Join pairs that score above this. Empty: 0.5 for npmi, and up to 100 for mikolov."""

    @model_validator(mode="after")
    def _threshold_can_be_met(self) -> Self:
        if self.scorer == "npmi" and not -1 <= (self.threshold or 0) < 1:
            raise ValueError("npmi scores lie from -1 to 1; give a threshold from -1 to under 1")
        return self


class TextSpec(Spec):
    tokenizer: Literal["auto", "fine", "whitespace", "pattern", "tokens"] = "auto"
    """auto finds words in any script; fine also keeps symbols, and splits Chinese into characters;
    whitespace is for segmented text; pattern uses token_pattern; tokens keeps ids as written."""
    language: Literal["auto", Language] | Languages | None = None
    """For auto: the text's language, or several. It chooses the segmenter, and an index's stemmers.
    Empty or auto means as the text tells."""
    token_pattern: str = Field(DEFAULT_PATTERN, min_length=1, max_length=10_000)
    """For the pattern tokenizer: a Python regular expression with at most one group."""
    unicode_form: Literal["nfc", "nfkc", "none"] = "nfc"
    """nfkc also makes full-width letters and ligatures plain. For tokens, none unless set."""
    lowercase: bool = True
    """Turn the text to lower case. For tokens, false unless set."""
    strip_accents: bool | Literal["unicode", "ascii"] = False
    """Turn é into e. true is unicode; ascii also drops whatever has no ASCII form."""
    stop_words: StopList | WordList | None = None
    """Words to leave out: a language's name, such as english, or a list of your own."""
    user_words: WordList = Field([])
    """Words that stay whole, such as c++ or 云原生; or a jieba dictionary's lines."""
    stem: StemLanguage | None = None
    """Reduce each word to its stem, by Snowball's rules for this language."""
    phrases: PhraseSpec | None = None
    """Find pairs of words that belong together, and join them with an underscore."""

    @property
    def languages(self) -> list[Language]:
        if isinstance(self.language, list):
            return self.language
        return [] if self.language is None or self.language == "auto" else [self.language]

    @model_validator(mode="before")
    @classmethod
    def _null_means_default(cls, given: Any) -> Any:
        """Treat null as the default for the settings where scikit-learn's users write it."""
        if not isinstance(given, dict):
            return given
        nullable = ("token_pattern", "strip_accents", "user_words")
        return {k: v for k, v in given.items() if v is not None or k not in nullable}

    @field_validator("language", "stem", mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        return given.strip().lower() if isinstance(given, str) else given

    @field_validator("stop_words", mode="before")
    @classmethod
    def _list_exists(cls, given: Any) -> Any:
        if isinstance(given := cls._in_any_case(given), str) and given not in get_args(StopList):
            raise ValueError(
                f"there is no list named {given[:40]!r}; give a list of your own, or one of "
                + ", ".join(get_args(StopList))
            )
        return given

    @field_validator("token_pattern")
    @classmethod
    def _pattern_compiles(cls, pattern: str) -> str:
        try:
            groups = re.compile(pattern).groups
        except (re.error, OverflowError, RecursionError, Warning) as error:
            raise ValueError(f"it is not a Python regular expression: {error}") from None
        if groups > 1:
            raise ValueError("at most one group may capture; write the others as (?:...)")
        return pattern

    @model_validator(mode="after")
    def _tokens_stay_as_written(self) -> Self:
        if self.tokenizer == "tokens":
            for name, default in (("lowercase", False), ("unicode_form", "none")):
                if name not in self.model_fields_set:
                    # Written past Pydantic, so that the field still counts as unset.
                    self.__dict__[name] = default
        return self

    @model_validator(mode="after")
    def _settings_suit_the_tokenizer(self) -> Self:
        if self.token_pattern != DEFAULT_PATTERN and self.tokenizer != "pattern":
            raise ValueError("token_pattern needs tokenizer set to pattern")
        if self.languages and self.tokenizer not in ("auto", "fine"):
            raise ValueError("language needs tokenizer set to auto")
        return self
