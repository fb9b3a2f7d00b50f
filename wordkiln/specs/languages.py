"""The languages that a job's text settings can name."""

from typing import Literal

StemLanguage = Literal[
    "arabic", "armenian", "basque", "catalan", "czech", "danish", "dutch", "english", "esperanto",
    "estonian", "finnish", "french", "german", "greek", "hindi", "hungarian", "indonesian",
    "irish", "italian", "lithuanian", "nepali", "norwegian", "persian", "polish", "portuguese",
    "romanian", "russian", "serbian", "sesotho", "spanish", "swedish", "tamil", "turkish",
    "yiddish", "porter", "dutch_porter",
]  # fmt: skip
"""Snowball's algorithms. The last two are its older ones for English and Dutch."""
