"""word2vec text, GloVe and fastText .vec: a key and its numbers on each line.

They differ only in the header, which GloVe lacks.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Floats
from wordkiln.storage.vector_formats import GAP, Header, sample_widths, usual_width, write_header
from wordkiln.vectors.export.table import decimal_rows
from wordkiln.vectors.kernels.decimals import IRREGULAR, parse_lines
from wordkiln.words.formats.cursor import Cursor
from wordkiln.words.formats.keys import MAX_KEY_BYTES, KeyCollector, quote
from wordkiln.words.formats.matrix import BLOCK_BYTES, GrowingMatrix, check_dim, check_numbers
from wordkiln.words.formats.text_rows import ends_in_number, split_row, wrong_width
from wordkiln.words.formats.vector_file import VectorFile
from wordkiln.words.spec.importing import ImportParams

_NUMBERED = "key(s) end in a space and a number, which may be a number too many in their row"


@dataclass(frozen=True)
class _Rows:
    lines: list[int]
    keys: list[bytes]
    vectors: Floats


def read_text(cursor: Cursor, params: ImportParams, encoding: str) -> VectorFile:
    header, dim = _read_shape(cursor, params)
    keys, matrix = KeyCollector(params, encoding), GrowingMatrix(dim)
    last_line = header.line if header else 0
    for rows in _parse(cursor, dim, last_line + 1, keys):
        _keep(rows, keys, matrix)
        last_line = rows.lines[-1]
        if header and keys.rows_seen > header.count:
            raise header.mismatch(f"there are {keys.rows_seen} by line {last_line}")
        if keys.full:
            break
    if header and not keys.full and keys.rows_seen < header.count:
        raise header.mismatch(f"the file ends after {keys.rows_seen}, on line {last_line}")
    words, warnings = keys.finish()
    return VectorFile(words, matrix.finish(), warnings=warnings)


def write_word2vec_text(file: VectorFile) -> Iterator[bytes]:
    yield write_header(len(file.words), file.dim)
    yield from write_glove(file)


def write_glove(file: VectorFile) -> Iterator[bytes]:
    for words, vectors in file.blocks():
        rows = zip(words, decimal_rows(vectors, b" "), strict=True)
        yield b"".join(b"%b %b\n" % (word.encode(), numbers) for word, numbers in rows)


def _read_shape(cursor: Cursor, params: ImportParams) -> tuple[Header | None, int]:
    """Skip any header, and settle the dimension before anything is allocated."""
    head = cursor.peek(BLOCK_BYTES)
    header = Header.find(head)
    widths = sample_widths(head[len(header.text) :] if header else head)
    # `7 2` is a row, not a header, only in a GloVe file of one dimension.
    if header and params.format == "glove" and usual_width(widths) <= 1:
        header, widths = None, [1, *widths]
    if header is None:
        dim = params.dim if params.dim in widths else usual_width(widths)
    else:
        dim = header.dim
        cursor.read(len(header.text))
        if usual_width(widths) and dim not in widths:
            raise _header_width_error(head, header, widths)
    check_dim(dim, params.dim)
    return header, dim


def _header_width_error(head: bytes, header: Header, widths: list[int]) -> InvalidInput:
    below = enumerate(head[len(header.text) :].splitlines(), header.line + 1)
    number, line = next((number, line) for number, line in below if line.strip(GAP))
    split_row(line, header.dim, number)  # It may know a more exact cause.
    return wrong_width(number, widths[0], header.dim)


def _keep(rows: _Rows, keys: KeyCollector, matrix: GrowingMatrix) -> None:
    chosen = keys.choose(rows.keys)
    vectors = rows.vectors[chosen]
    check_numbers(vectors, "line", [rows.lines[row] for row in chosen])
    matrix.append(vectors)


def _parse(cursor: Cursor, dim: int, first_line: int, keys: KeyCollector) -> Iterator[_Rows]:
    """Parse a block's regular lines with the kernel, and the few others with `split_row`.

    The rows above a faulty line come out before its error, since `limit` may stop short of it.
    """
    # A row takes two bytes a number, so a block that would overfill these has a faulty line.
    vectors = np.empty((BLOCK_BYTES // (2 * dim) + 1, dim), np.float32)
    places = np.empty((len(vectors), 4), np.int64)
    while block := _whole_lines(cursor, first_line):
        filled, passed = parse_lines(np.frombuffer(block, np.uint8), vectors, places)
        lines: list[int] = []
        found: list[bytes] = []
        try:
            for row, (index, start, key_end, end) in enumerate(places[:filled].tolist()):
                if key_end != IRREGULAR and key_end - start <= MAX_KEY_BYTES:
                    key = block[start:key_end].lstrip(GAP)
                else:
                    key, numbers = split_row(block[start:end], dim, first_line + index)
                    with np.errstate(over="ignore"):
                        vectors[row] = numbers
                    if ends_in_number(key):
                        keys.note(_NUMBERED, f"{quote(key)} on line {first_line + index}")
                lines.append(first_line + index)
                found.append(key)
        except InvalidInput:
            if found:
                yield _Rows(lines, found, vectors[: len(found)])
            raise
        if found:
            yield _Rows(lines, found, vectors[:filled])
        first_line += passed


def _whole_lines(cursor: Cursor, first_line: int) -> bytes:
    """Return the next block of lines, which ends in a line break; nothing at the end of the
    file."""
    block = cursor.peek(BLOCK_BYTES)
    if len(block) < BLOCK_BYTES:
        cursor.read(len(block))
        return block and block + b"\n"
    # A last CR may be half of a CRLF.
    end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
    if not end:
        raise InvalidInput(
            f"line {first_line} is over {BLOCK_BYTES >> 20} MB long, which no row of a text "
            "format is. Check params.format."
        )
    return cursor.read(end)
