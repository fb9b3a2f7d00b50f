"""The upper limits on a request. They hold only in a server, which sets `LIMITS` for each one."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import AfterValidator, ValidationInfo

from wordkiln.errors import TooLarge

LONGEST_WORD = 10_000


class Limits(Protocol):
    @property
    def max_batch(self) -> int: ...
    @property
    def max_text_length(self) -> int: ...
    @property
    def max_k(self) -> int: ...


LIMITS: ContextVar[Limits | None] = ContextVar("limits", default=None)


@dataclass(frozen=True)
class _ServedLimit(AfterValidator):
    max_length: int = 0
    """The parser of large bodies reads this, to check a list before it is whole."""


def served_up_to(limit: int) -> AfterValidator:
    """Return a validator for a server's limit on a number, or on a string's or list's length."""

    def check(value: Any) -> Any:
        size = value if isinstance(value, int) else len(value)
        if size > limit and LIMITS.get():
            raise ValueError(f"The limit{'' if size is value else ' on its length'} is {limit:,}")
        return value

    return _ServedLimit(check, limit)


def check_batch_size(count: int, field: str | None) -> None:
    if (limits := LIMITS.get()) and count > limits.max_batch:
        raise TooLarge(
            f"{field} has {count:,} items, and the limit is {limits.max_batch:,}. Send smaller "
            "batches, or raise WORDKILN_MAX_BATCH.",
            param=field,
        )


def within_batch_limit(items: list[Any], info: ValidationInfo) -> list[Any]:
    check_batch_size(len(items), info.field_name)
    return items


def within_text_limit(text: str, info: ValidationInfo) -> str:
    if (limits := LIMITS.get()) and len(text) > limits.max_text_length:
        raise TooLarge(
            f"A text has {len(text):,} characters, and the limit is "
            f"{limits.max_text_length:,}. Split it, or raise WORDKILN_MAX_TEXT_LENGTH.",
            param=info.field_name,
        )
    return text


def within_text_limits(texts: list[str], info: ValidationInfo) -> list[str]:
    if LIMITS.get():
        within_text_limit(max(within_batch_limit(texts, info), key=len, default=""), info)
    return texts


def within_word_limits(words: list[str]) -> list[str]:
    if LIMITS.get() and max(map(len, words), default=0) > LONGEST_WORD:
        raise ValueError(f"The limit on a word's length is {LONGEST_WORD:,}")
    return words


def within_document_limits(texts: list[Any], info: ValidationInfo) -> list[Any]:
    if LIMITS.get():
        within_text_limits([text if type(text) is str else "".join(text) for text in texts], info)
    return texts


def within_k_limit(k: int) -> int:
    if (limits := LIMITS.get()) and k > limits.max_k:
        raise ValueError(f"The limit is {limits.max_k:,}; lower it, or raise WORDKILN_MAX_K")
    return k
