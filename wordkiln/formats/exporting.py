"""Turning word vectors into a file that another tool reads."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from wordkiln.errors import InvalidInput
from wordkiln.formats.archives import write_npz, write_projector
from wordkiln.formats.binary import write_binary
from wordkiln.formats.download import BYTES, TEXT, ZIP, Download
from wordkiln.formats.fasttext_writer import write_fasttext
from wordkiln.formats.keys import quote
from wordkiln.formats.text import write_glove, write_word2vec_text
from wordkiln.formats.vector_file import VectorFile
from wordkiln.queries.versions import ExportFormat, ExportRequest, Spaces
from wordkiln.vectors.embeddings import Embeddings


@dataclass(frozen=True)
class _Writer:
    write: Callable[[VectorFile], Iterator[bytes]]
    suffix: str
    media_type: str
    forbidden: str
    """A pattern for what the format's readers would not take as part of a key."""


_SEPARATORS = r"[ \t\r\n\0]"
_WRITERS: dict[ExportFormat, _Writer] = {
    "word2vec-text": _Writer(write_word2vec_text, ".vec", TEXT, _SEPARATORS),
    "word2vec-binary": _Writer(write_binary, ".bin", BYTES, _SEPARATORS),
    "glove": _Writer(write_glove, ".glove.txt", TEXT, _SEPARATORS),
    "fasttext": _Writer(write_fasttext, ".fasttext.bin", BYTES, r"\0"),
    "npz": _Writer(write_npz, ".npz", BYTES, r"\0"),
    # A blank line in the metadata would shift every later label.
    "projector": _Writer(write_projector, ".projector.zip", ZIP, r"[\t\r\n]|^\s+$"),
}


VECTOR_FORMATS = tuple(_WRITERS)


def export_vectors(name: str, embeddings: Embeddings, request: ExportRequest) -> Download:
    format, limit, spaces = request.format, request.limit, request.spaces
    writer = _WRITERS[format]
    counts = embeddings.vocabulary.counts
    file = VectorFile(
        _writable(embeddings.vocabulary.words()[:limit], format, spaces),
        embeddings.vectors[:limit],
        None if counts is None else counts[:limit],
        embeddings.subwords,
    )
    return Download.of(name, writer.suffix, writer.write(file), writer.media_type)


def _writable(words: Sequence[str], format: ExportFormat, spaces: Spaces) -> Sequence[str]:
    forbidden = re.compile(_WRITERS[format].forbidden)
    unfit = next(filter(forbidden.search, words), None)
    if unfit is None:
        return words
    if spaces == "error":
        raise InvalidInput(
            f"The key {quote(unfit)} has a character that {format} uses as a separator. Export "
            "with spaces=underscore, or choose another format, such as npz.",
            param="spaces",
        )
    originals: dict[str, str] = {}
    for word in words:
        other = originals.setdefault(forbidden.sub("_", word), word)
        if other != word:
            raise InvalidInput(
                f"With underscores, the keys {quote(other)} and {quote(word)} would be the same. "
                "Choose another format, such as npz.",
                param="spaces",
            )
    return list(originals)
