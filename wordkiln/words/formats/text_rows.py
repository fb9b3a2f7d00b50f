"""One row of a text file: its fields are split at spaces, and the last `dim` are its numbers."""

from wordkiln.errors import InvalidInput
from wordkiln.storage.vector_formats import FIELD, GAP, NUMBER
from wordkiln.words.formats.keys import MAX_KEY_BYTES, quote


def split_row(line: bytes, dim: int, number: int) -> tuple[bytes, list[float]]:
    """Return the key and the numbers of line `number`, or an error that says what is wrong with
    it."""
    fields = list(FIELD.finditer(line))
    keyless = len(fields) == dim and line[0] in GAP
    if len(fields) <= dim and not keyless:
        raise wrong_width(number, len(fields) - 1, dim)
    for position, field in enumerate(fields[-dim:], 1):
        if not NUMBER.fullmatch(field[0]):
            raise InvalidInput(
                f"line {number} has {quote(field[0])} where number {position} of {dim} belongs. "
                "Write numbers as in -0.25, with spaces between them, or remove that line."
            )
    # A key may hold a number, as `windows 7` does. Several are the remains of another row.
    strays = sum(1 for field in fields[1:-dim] if NUMBER.fullmatch(field[0]))
    if strays > 1:
        raise wrong_width(number, dim + strays, dim)
    key = line[: fields[-dim].start()].strip(GAP)
    if len(key) > MAX_KEY_BYTES:
        raise InvalidInput(
            f"line {number} has a key of {len(key):,} bytes, and the limit is {MAX_KEY_BYTES:,}. "
            "Remove that line."
        )
    return key, [float(field[0]) for field in fields[-dim:]]


def ends_in_number(key: bytes) -> bool:
    fields = FIELD.findall(key)
    return len(fields) > 1 and NUMBER.fullmatch(fields[-1]) is not None


def wrong_width(number: int, found: int, dim: int) -> InvalidInput:
    return InvalidInput(
        f"line {number} has {found} number(s) after its key, where {dim} are expected. Correct "
        "or remove that line, or correct the header."
    )
