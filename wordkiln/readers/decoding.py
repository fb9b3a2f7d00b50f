"""Decoding a file's bytes in chunks, with every kind of line end normalised to `\\n`."""

import codecs
import io
from collections.abc import Iterable, Iterator

import numpy as np

from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.readers.unpack import Member
from wordkiln.text.streams import without_marks

MAX_RECORD_CHARS = 1 << 28
"""The longest JSON line, CSV row or tf-idf document. Each is held in memory whole."""

_CHUNK_BYTES = 1 << 19
_ADVICE = (
    "Set read.encoding to the one that it was saved in, such as gb18030, cp1252, utf-16, or "
    "utf-16-le if it has no byte order mark."
)


def decoded(member: Member, encoding: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    offset, line, finished, has_returns = 0, 1, False, False
    is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
    while not finished:
        chunk = member.stream.read(_CHUNK_BYTES)
        finished = not chunk
        state = decoder.getstate()
        try:
            text = decoder.decode(chunk, finished)
        except UnicodeError as error:
            # The error's bytes end where this chunk does, but may start in the one before.
            left = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else 0
            good = chunk[: max(0, len(chunk) - left)] if left else b""
            decoder.setstate(state)
            line += line_ends.decode(decoder.decode(good), final=True).count("\n")
            position = offset + len(chunk) - left if left else offset
            raise InvalidInput(
                f"{member.name}, line {line:,}: the bytes at position {position:,} are not valid "
                f"{encoding} ({getattr(error, 'reason', error)}). {_ADVICE}",
                param="read.encoding",
            ) from None
        # Looking for a character is many times quicker than a pass that would change it.
        if has_returns := has_returns or "\r" in text:
            text = line_ends.decode(text, finished)
        if offset == 0:
            _refuse_zeros(member, text[:8192], chunk, encoding)
        offset += len(chunk)
        if is_utf8 and not has_returns:  # NumPy counts several times as fast.
            line += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
        else:
            line += text.count("\n")
        # Files that were joined end to end have a byte order mark at each joint.
        yield without_marks(text.replace("\ufeff", "") if "\ufeff" in text else text)


def whole_lines(name: str, chunks: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of the first line and a list of complete lines, without their ends."""
    partial_line: list[str] = []
    number = 1
    for chunk in chunks:
        ended = chunk.split("\n")
        rest = ended.pop()
        if ended:
            ended[0] = "".join([*partial_line, ended[0]])
            first, partial_line, number = number, [], number + len(ended)
            yield first, ended
        partial_line.append(rest)
        if sum(map(len, partial_line)) > MAX_RECORD_CHARS:
            raise too_long(name, number)
    if last := "".join(partial_line):
        yield number, [last]


def whole_text(name: str, chunks: Iterable[str]) -> str:
    taken, size = [], 0
    for chunk in chunks:
        taken.append(chunk)
        if (size := size + len(chunk)) > MAX_RECORD_CHARS:
            raise too_long(name, 1)
    return "".join(taken).strip()


def too_long(name: str, line: int) -> TooLarge:
    return TooLarge(
        f"{name}, line {line:,}: a record may have {MAX_RECORD_CHARS:,} characters. Split it into "
        "smaller documents.",
        param="files",
    )


def has_many_zeros(text: str) -> bool:
    """Return whether text has many NULs.

    One stray NUL, as fixed-width exports leave, is allowed.
    """
    return text.count("\0") > max(1, len(text) // 500)


def _refuse_zeros(member: Member, opening: str, chunk: bytes, encoding: str) -> None:
    """UTF-16 with no byte order mark, and many binary files, are valid UTF-8 but not text."""
    if has_many_zeros(opening):
        line = opening.count("\n", 0, opening.find("\0")) + 1
        raise InvalidInput(
            f"{member.name}, line {line:,}: the zero byte at position {chunk.find(0):,} shows "
            f"that this is not {encoding} text. If it is UTF-16, set read.encoding to utf-16-le "
            "or utf-16-be.",
            param="read.encoding",
        )
