"""Turning word vectors into a file that another tool reads."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from wordkiln.core.export_formats import ExportFormat
from wordkiln.core.queries.versions import ExportRequest, Spaces
from wordkiln.errors import InvalidInput
from wordkiln.storage.download import BYTES, TEXT, ZIP, Download
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.export.download import export_table
from wordkiln.vectors.export.table import Column, VectorTable
from wordkiln.vectors.matrices import first_rows
from wordkiln.words.formats.archives import write_npz, write_projector
from wordkiln.words.formats.binary import write_binary
from wordkiln.words.formats.fasttext_writer import write_fasttext
from wordkiln.words.formats.keys import quote
from wordkiln.words.formats.synonyms import DEFAULT_COUNT, DEFAULT_THRESHOLD, write_synonyms
from wordkiln.words.formats.text import write_glove, write_word2vec_text
from wordkiln.words.formats.vector_file import VectorFile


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


VECTOR_FORMATS = (*_WRITERS, "synonyms", "pgvector", "parquet")


def export_vectors(name: str, embeddings: Embeddings, request: ExportRequest) -> Download:
    format, limit = request.format, request.limit
    if format == "synonyms":
        threshold = DEFAULT_THRESHOLD if request.threshold is None else request.threshold
        lines = write_synonyms(embeddings, limit, threshold, request.count or DEFAULT_COUNT)
        return Download.of(name, ".synonyms.txt", lines, TEXT)
    words, vectors = embeddings.vocabulary.words()[:limit], first_rows(embeddings.table, limit)
    counts, subwords = embeddings.vocabulary.counts, embeddings.subwords
    if subwords and format == "fasttext":
        subwords = replace(subwords, word_rows=subwords.own_rows(words, vectors))
    file = VectorFile(
        _writable(words, format, request.spaces),
        vectors,
        None if counts is None else counts[:limit],
        subwords,
    )
    if writer := _WRITERS.get(format):
        return Download.of(name, writer.suffix, writer.write(file), writer.media_type)
    return export_table(name, _as_table(file), request)


def _as_table(file: VectorFile) -> VectorTable:
    columns = [Column("word", "text", lambda rows: file.words[rows])]
    if (counts := file.counts) is not None:
        columns.append(Column("count", "integer", lambda rows: counts[rows].tolist()))
    return VectorTable(len(file.words), columns, file.vectors)


def _writable(words: Sequence[str], format: ExportFormat, spaces: Spaces) -> Sequence[str]:
    if format == "parquet":
        return words
    forbidden = re.compile(r"\0" if format == "pgvector" else _WRITERS[format].forbidden)
    unfit = next(filter(forbidden.search, words), None)
    if unfit is None:
        return words
    if spaces == "error":
        raise InvalidInput(
            f"The key {quote(unfit)} has a character that {format} uses as a separator. Export "
            "with spaces=underscore, or choose another format, such as npz or parquet.",
            param="spaces",
        )
    originals: dict[str, str] = {}
    for word in words:
        other = originals.setdefault(forbidden.sub("_", word), word)
        if other != word:
            raise InvalidInput(
                f"With underscores, the keys {quote(other)} and {quote(word)} would be the same. "
                "Choose another format, such as npz or parquet.",
                param="spaces",
            )
    return list(originals)
