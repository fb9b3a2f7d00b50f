"""A file's bytes as text, a piece at a time, with `\\n` for every kind of line end."""

import codecs
import io
from collections.abc import Iterable, Iterator

import numpy as np

from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.readers.unpack import Member
from wordkiln.text.streams import without_marks

MAX_RECORD_CHARS = 1 << 28
"""The longest JSON line, CSV row or tf-idf document. Each is held in memory whole."""

_PIECE_BYTES = 1 << 19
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
        piece = member.stream.read(_PIECE_BYTES)
        finished = not piece
        state = decoder.getstate()
        try:
            text = decoder.decode(piece, finished)
        except UnicodeError as error:
            # The error's bytes end where this piece does, but may start in the one before.
            left = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else 0
            good = piece[: max(0, len(piece) - left)] if left else b""
            decoder.setstate(state)
            line += line_ends.decode(decoder.decode(good), final=True).count("\n")
            position = offset + len(piece) - left if left else offset
            raise InvalidInput(
                f"{member.name}, line {line:,}: the bytes at position {position:,} are not valid "
                f"{encoding} ({getattr(error, 'reason', error)}). {_ADVICE}",
                param="read.encoding",
            ) from None
        # Looking for a character is many times quicker than a pass that would change it.
        if has_returns := has_returns or "\r" in text:
            text = line_ends.decode(text, finished)
        if offset == 0:
            _refuse_zeros(member, text[:8192], piece, encoding)
        offset += len(piece)
        if is_utf8 and not has_returns:  # NumPy counts several times as fast.
            line += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
        else:
            line += text.count("\n")
        # Files that were joined end to end have a byte order mark at each joint.
        yield without_marks(text.replace("\ufeff", "") if "\ufeff" in text else text)


def whole_lines(name: str, pieces: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Runs of lines, without their ends, each with the number of its first."""
    begun: list[str] = []
    number = 1
    for piece in pieces:
        ended = piece.split("\n")
        rest = ended.pop()
        if ended:
            ended[0] = "".join([*begun, ended[0]])
            first, begun, number = number, [], number + len(ended)
            yield first, ended
        begun.append(rest)
        if sum(map(len, begun)) > MAX_RECORD_CHARS:
            raise too_long(name, number)
    if last := "".join(begun):
        yield number, [last]


def too_long(name: str, line: int) -> TooLarge:
    return TooLarge(
        f"{name}, line {line:,}: a record may have {MAX_RECORD_CHARS:,} characters. Split it into "
        "smaller documents.",
        param="files",
    )


def has_many_zeros(text: str) -> bool:
    """A stray one, as exports of fixed width leave, does not make a file binary."""
    return text.count("\0") > max(1, len(text) // 500)


def _refuse_zeros(member: Member, opening: str, piece: bytes, encoding: str) -> None:
    """UTF-16 with no byte order mark, and many binary files, are valid UTF-8 but not text."""
    if has_many_zeros(opening):
        line = opening.count("\n", 0, opening.find("\0")) + 1
        raise InvalidInput(
            f"{member.name}, line {line:,}: the zero byte at position {piece.find(0):,} shows "
            f"that this is not {encoding} text. If it is UTF-16, set read.encoding to utf-16-le "
            "or utf-16-be.",
            param="read.encoding",
        )
