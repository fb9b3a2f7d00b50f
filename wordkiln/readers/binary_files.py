"""Recognising images, PDFs and other binary files by their first bytes."""

import codecs
import re
from pathlib import PurePosixPath

from wordkiln.readers.decoding import has_many_zeros
from wordkiln.readers.unpack import Member

_SIGNATURE = re.compile(
    rb"%PDF-\d|\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....(?:WEBP|WAVE|AVI )|II\*\0|MM\0\*"
    rb"|\0\0..ftyp|ID3[\x02-\x04]|\xd0\xcf\x11\xe0|PK\x03\x04|\0\0\0\x01Bud1|\{\\rtf1",
    re.DOTALL,
)
_TEXT_SUFFIXES = {".txt", ".text", ".md", ".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson"}


def is_binary(member: Member, encoding: str) -> bool:
    """Return whether a file is binary.

    Wrongly encoded text is not, so that it raises an error instead of being skipped.
    """
    head, suffixes = member.head, PurePosixPath(member.path.lower()).suffixes
    if _SIGNATURE.match(head) or member.path.lower().endswith((".svg", ".ds_store")):
        return True
    if b"\0" not in head or not _TEXT_SUFFIXES.isdisjoint(suffixes[-2:]):
        return False
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return False
    try:
        return has_many_zeros(codecs.getincrementaldecoder(encoding)().decode(head))
    except UnicodeError:
        return True
