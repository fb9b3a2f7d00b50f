"""Telling which format a file of vectors has, and reading it."""

import codecs
import re
from collections.abc import Iterable, Iterator

from wordkiln.errors import InvalidInput
from wordkiln.storage.fasttext_layout import MAGIC
from wordkiln.storage.vector_formats import Header, sample_widths
from wordkiln.words.formats.binary import read_binary
from wordkiln.words.formats.cursor import Cursor
from wordkiln.words.formats.fasttext_reader import read_fasttext
from wordkiln.words.formats.keys import quote
from wordkiln.words.formats.matrix import BLOCK_BYTES
from wordkiln.words.formats.text import read_text
from wordkiln.words.formats.vector_file import VectorFile
from wordkiln.words.spec.importing import FileFormat, ImportParams

_READERS = {
    "word2vec-text": read_text,
    "glove": read_text,
    "word2vec-binary": read_binary,
    "fasttext": read_fasttext,
}
# The text formats are one but for the header, and fastText writes it too, as .vec.
_TEXT_NAMES = ("word2vec-text", "glove", "fasttext")
_KNOWN_AS = {
    "word2vec-text": _TEXT_NAMES,
    "glove": _TEXT_NAMES,
    "word2vec-binary": ("word2vec-binary",),
    "fasttext": ("fasttext",),
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
# Whole numbers are common keys, as for graph nodes. Fractions, row after row, are not keys.
_KEYLESS = re.compile(rb"(\s*-?\d+\.\d[^\r\n]*[\r\n]){3}")
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_FROM_GENSIM = (
    'import gensim; m = gensim.utils.SaveLoad.load("FILE"); '
    'getattr(m, "wv", m).save_word2vec_format("vectors.bin", binary=True)'
)


def read_vectors(
    blocks: Iterable[bytes], params: ImportParams, encoding: str = "utf-8"
) -> tuple[FileFormat, VectorFile]:
    """Read a file, given as a stream of blocks. An error's message follows the file's name."""
    cursor, encoding = _open(blocks, encoding)
    found = _detect(cursor.peek(BLOCK_BYTES), params.format)
    if params.format != "auto" and params.format not in _KNOWN_AS[found]:
        raise InvalidInput(
            f"it is a {found} file, not {params.format}. Leave params.format as auto.",
            param="params.format",
        )
    return found, _READERS[found](cursor, params, encoding)


def holds_vectors(blocks: Iterable[bytes], encoding: str) -> bool:
    """Return whether a file starts as any of the formats does."""
    try:
        cursor, _ = _open(blocks, encoding)
        _detect(cursor.peek(BLOCK_BYTES))
    except InvalidInput:
        return False
    return True


def _open(blocks: Iterable[bytes], encoding: str) -> tuple[Cursor, str]:
    """Return a cursor after the byte-order mark, and the encoding that its keys are in.

    The readers look for ASCII, so an encoding that spells it otherwise, as UTF-16 does, is recoded.
    """
    if "1 \n".encode(encoding) != b"1 \n" and codecs.lookup(encoding).name != "utf-8-sig":
        blocks, encoding = _recode(blocks, encoding), "utf-8"
    cursor = Cursor(blocks)
    if cursor.peek(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8:
        cursor.read(len(codecs.BOM_UTF8))
    return cursor, encoding


def _recode(blocks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(blocks, encoding):
            yield text.encode()
    except UnicodeError as error:
        message = f"it is not {encoding} text ({error}). Correct read.encoding."
        raise InvalidInput(message, param="read.encoding") from error


def _detect(head: bytes, declared: str = "auto") -> FileFormat:
    """Return the format of a file's content. `declared` settles only an ambiguous case."""
    if head.startswith(MAGIC):
        return "fasttext"
    if _PICKLE.match(head):
        raise InvalidInput(_what_it_is(head))
    if header := Header.find(head):
        rows = head[len(header.text) :]
        # Text may hold odd bytes in its keys, so a sound first row counts for more than they do.
        if sample_widths(rows)[:1] != [header.dim] and (
            declared == "word2vec-binary" or _starts_with_floats(rows, header.dim)
        ):
            return "word2vec-binary"
        return "glove" if declared == "glove" else "word2vec-text"
    widths = sample_widths(head)
    if widths and 2 * widths.count(0) <= len(widths) and not _KEYLESS.match(head):
        return "glove"
    raise InvalidInput(_what_it_is(head))


def _starts_with_floats(rows: bytes, dim: int) -> bool:
    """Return whether the bytes after the first key are unlike any text."""
    numbers = rows.partition(b" ")[2][: max(4 * dim, 64)]
    try:
        codecs.getincrementaldecoder("utf-8")().decode(numbers)
    except UnicodeError:
        return True
    return _CONTROL.search(numbers) is not None


def _what_it_is(head: bytes) -> str:
    if not head.strip():
        return "it is empty. Upload the file again."
    if _PICKLE.match(head):
        return (
            "it is a Python pickle, as gensim's .kv and .model files are, and opening one runs "
            "its code. If you trust it, convert it with this line, with its path for FILE, and "
            f"use vectors.bin: {_FROM_GENSIM}"
        )
    if _CONTROL.search(head):
        return (
            "it is neither a word2vec binary file nor a fastText .bin of version 11 or 12. For an "
            "older fastText model, import its .vec file; for UTF-16 text, set read.encoding."
        )
    return (
        f"its lines are not a key and then numbers; it starts with {quote(head.lstrip())}. Put "
        "spaces between the fields, and write numbers as in -0.25."
    )
