"""Telling a file of word vectors from text to train on."""

import re

from wordkiln.errors import InvalidInput
from wordkiln.readers.unpack import Member
from wordkiln.storage.fasttext_layout import MAGIC
from wordkiln.storage.vector_formats import Header, sample_widths, usual_width

_FRACTION = re.compile(rb"(?<!\S)(-?)[0-9]*\.[0-9]")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def holds_vectors(member: Member) -> bool:
    """Return whether a file starts as word2vec's, GloVe's and fastText's files do.

    The test is stricter than an import's, since lines of ids, prices or codes are numbers too.
    """
    head = member.stream.peek()
    if head.startswith(MAGIC):
        return True
    header = Header.find(head)
    rows = head[len(header.text) :] if header else head
    if header and header.dim > 1 and _CONTROL.search(rows[:4096]):
        return True
    rows = rows[: rows.rfind(b"\n") + 1]
    if b"." not in rows or not _FRACTION.search(rows, 0, 1000):
        return False
    widths, signs = sample_widths(rows), _FRACTION.findall(rows)
    width = usual_width(widths)
    is_regular = width > 1 and widths.count(width) >= 0.9 * len(widths)
    if not is_regular or len(signs) < len(rows.split()) / 2:
        return False
    return (header is not None and header.dim == width) or b"-" in signs or width >= 16


def vectors_refused(name: str) -> InvalidInput:
    return InvalidInput(
        f"{name} holds word vectors, not text to train on. To use them, run `wordkiln import`, "
        "or choose the algorithm import; that version can then be a job's base. If it is text "
        "after all, set read.format to text.",
        param="algorithm",
    )
