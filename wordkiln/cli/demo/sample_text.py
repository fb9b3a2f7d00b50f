"""English text that every Python has: its language reference and its library's prose."""

import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from pydoc_data.topics import topics
from typing import NamedTuple

_DOCSTRING = re.compile(r'^\s*r?"""(.+?)"""', re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"(?:^[ \t]*# .*\n)+", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t#]*\n")
_WORD = re.compile(r"\b[A-Za-z]+(?:'[a-z]+)?\b")
_NOT_PROSE = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}


class Paragraph(NamedTuple):
    text: str
    package: str
    """The library's package or module that it comes from; `reference` for the language's."""


def sample_paragraphs() -> list[Paragraph]:
    """Return the distinct paragraphs, each with the first package that has it."""
    packages: dict[str, str] = {}
    for package, passage in _passages():
        for text in filter(None, map(_sentences, _BLANK_LINE.split(passage))):
            packages.setdefault(text, package)
    return list(map(Paragraph._make, packages.items()))


def _passages() -> Iterator[tuple[str, str]]:
    yield from (("reference", text) for text in topics.values())
    library = Path(sysconfig.get_path("stdlib"))
    for module in _modules(library):
        source = module.read_text("utf-8", errors="replace")
        package = module.relative_to(library).parts[0].removesuffix(".py")
        for passage in (*_DOCSTRING.findall(source), *_COMMENT.findall(source)):
            yield package, passage


def _modules(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.suffix == ".py":
            yield entry
        elif entry.name not in _NOT_PROSE and (entry / "__init__.py").exists():
            yield from _modules(entry)


def _sentences(paragraph: str) -> str:
    """Return the paragraph's words, or an empty string if it is mostly code or a table."""
    words = _WORD.findall(paragraph)
    letters = sum(map(len, words))
    is_prose = len(words) >= 4 and letters > 0.75 * len("".join(paragraph.split()))
    return " ".join(words) if is_prose else ""
