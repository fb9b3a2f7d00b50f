"""The checks that Word, PowerPoint and Excel files share. Each is a zip of XML."""

from io import BytesIO
from zipfile import ZipFile

from wordkiln.readers.parsers.results import Unreadable

MAX_UNPACKED_BYTES = 1 << 30

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def open_package(content: bytes, max_unpacked_bytes: int) -> BytesIO:
    """Return the file as a stream, unless it is locked or would unpack to too much."""
    if content.startswith(_COMPOUND_FILE) and _ENCRYPTED in content:
        raise Unreadable("it needs a password; save a copy without one")
    stream, limit = BytesIO(content), min(max_unpacked_bytes, MAX_UNPACKED_BYTES)
    if content.startswith(b"PK"):
        with ZipFile(stream) as package:
            if sum(entry.file_size for entry in package.infolist()) > limit:
                raise Unreadable(f"it unpacks to more than the limit of {limit:,} bytes; split it")
    stream.seek(0)
    return stream
