"""English text that every Python has: its language reference and its library's prose."""

import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from pydoc_data.topics import topics

_DOCSTRING = re.compile(r'^\s*r?"""(.+?)"""', re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"(?:^[ \t]*# .*\n)+", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t#]*\n")
_WORD = re.compile(r"\b[A-Za-z]+(?:'[a-z]+)?\b")
_NOT_PROSE = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}


def write_sample_text(path: Path) -> None:
    """Write the text, a paragraph a line, each paragraph once."""
    lines = (_sentences(part) for text in _passages() for part in _BLANK_LINE.split(text))
    path.write_text("".join(f"{line}\n" for line in dict.fromkeys(lines) if line), "utf-8")


def _passages() -> Iterator[str]:
    yield from topics.values()
    for module in _modules(Path(sysconfig.get_path("stdlib"))):
        source = module.read_text("utf-8", errors="replace")
        yield from _DOCSTRING.findall(source)
        yield from _COMMENT.findall(source)


def _modules(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.suffix == ".py":
            yield entry
        elif entry.name not in _NOT_PROSE and (entry / "__init__.py").exists():
            yield from _modules(entry)


def _sentences(paragraph: str) -> str:
    """The paragraph's words, or nothing if it is mostly code or a table."""
    words = _WORD.findall(paragraph)
    letters = sum(map(len, words))
    is_prose = len(words) >= 4 and letters > 0.75 * len("".join(paragraph.split()))
    return " ".join(words) if is_prose else ""
