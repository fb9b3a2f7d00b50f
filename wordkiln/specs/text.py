"""How a job's files are read, and how their text is cut into tokens."""

from typing import Literal

from wordkiln.specs.base import Spec


class ReadSpec(Spec):
    encoding: str = "utf-8"


class TextSpec(Spec):
    tokenizer: Literal["auto", "whitespace", "pattern"] = "auto"
    lowercase: bool = True
