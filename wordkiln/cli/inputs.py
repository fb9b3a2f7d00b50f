"""A command's input texts or words: its arguments, or else standard input."""

import sys
from typing import Annotated

from typer import Argument

from wordkiln.errors import InvalidInput

Texts = Annotated[
    list[str] | None, Argument(metavar="TEXT", help="Default: each line of standard input.")
]
Words = Annotated[
    list[str] | None, Argument(metavar="WORD", help="Default: each line of standard input.")
]


def read_texts(given: list[str] | None) -> list[str]:
    """Return the arguments or stdin's lines. Blank lines are kept, so result n matches line n."""
    if given:
        return given
    if sys.stdin.isatty():
        raise InvalidInput("Give something to ask about as arguments, or pipe it in, one a line.")
    try:
        text = sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeError as error:
        raise InvalidInput(
            f"Standard input is not UTF-8 ({error}). Convert it first, for example with iconv."
        ) from None
    lines = text.replace("\r\n", "\n").removesuffix("\n")
    return lines.split("\n") if text else []


def read_words(given: list[str] | None) -> list[str]:
    return given or [line.strip() for line in read_texts(None) if line.strip()]
