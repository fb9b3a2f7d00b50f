"""Reading a fastText .bin file, with its subwords, and with its labels if it is a classifier."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from struct import Struct
from typing import Any

import numpy as np

from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Counts, Floats
from wordkiln.jit.key_table import MAX_KEYS
from wordkiln.storage import fasttext_layout as layout
from wordkiln.storage.fasttext_layout import MAX_NGRAM
from wordkiln.vectors.kernels.ngram_sums import sum_ngram_rows
from wordkiln.vectors.subwords import NgramHasher, Subwords
from wordkiln.words.formats.cursor import Cursor
from wordkiln.words.formats.keys import MAX_KEY_BYTES, KeyCollector
from wordkiln.words.formats.matrix import GrowingMatrix, check_dim, check_numbers, rows_per_block
from wordkiln.words.formats.vector_file import VectorFile
from wordkiln.words.spec.importing import ImportParams

_MAX_COUNT = 2**48
_WORDS_AT_ONCE = 512


@dataclass(frozen=True)
class _Dictionary:
    size: int
    """The words in the file, each of which has a row."""
    rows: Counts
    """The rows of the words that are kept."""
    keys: list[bytes]
    counts: Counts
    entries: list[bytes]
    """Every word and then every label, if there are labels."""
    label_counts: list[int]


def read_fasttext(cursor: Cursor, params: ImportParams, encoding: str) -> VectorFile:
    arguments = _read_arguments(cursor)
    dim = arguments.dim
    check_dim(dim, params.dim)
    keys = KeyCollector(params, encoding)
    dictionary = _read_dictionary(cursor, keys)
    if _read_shape(cursor, dim) != dictionary.size + arguments.buckets:
        raise _damaged("its input matrix does not have a row for each word and bucket")
    words, warnings = keys.finish()

    labels = len(dictionary.label_counts)
    # Choosing among the words asks for their vectors alone.
    classifies = arguments.model == layout.SUPERVISED and not (params.limit or params.words)
    if classifies and (cause := _unusable(arguments, len(dictionary.entries), labels)):
        classifies = False
        warnings.append(f"only this classifier's words were kept, since {cause}.")
    inputs, outputs = GrowingMatrix(dim), GrowingMatrix(dim)

    def rows(count: int, kind: str, copy: GrowingMatrix) -> Iterator[tuple[int, Floats]]:
        for start, block in _read_rows(cursor, count, dim, kind):
            if classifies:
                copy.append(block)
            yield start, block

    word_rows = GrowingMatrix(dim)
    for start, block in rows(dictionary.size, "word", inputs):
        kept = slice(*np.searchsorted(dictionary.rows, [start, start + len(block)]))
        word_rows.append(block[dictionary.rows[kept] - start])
    subwords = _subwords(rows(arguments.buckets, "bucket", inputs), arguments, word_rows.finish())
    if (count := _read_shape(cursor, dim)) != labels and classifies:
        raise _damaged("its output matrix does not have a row for each label")
    # Even where the output layer is not kept, a file that ends inside it is not to be trusted.
    for _ in rows(count, "output", outputs):
        pass
    vectors = _compose(subwords, dictionary.keys, words) if subwords else word_rows.finish()
    if not classifies:
        return VectorFile(words, vectors, dictionary.counts, subwords, warnings)
    parts = dictionary.entries, dictionary.label_counts, inputs.finish(), outputs.finish()
    supervised = layout.Supervised(arguments, *parts)
    return VectorFile(words, vectors, dictionary.counts, subwords, warnings, supervised)


def _read_arguments(cursor: Cursor) -> layout.Arguments:
    _, version = _unpack(cursor, layout.SIGNATURE)
    if version not in layout.VERSIONS:
        raise InvalidInput(
            f"it is a fastText file of version {version}, and only 11 and 12 can be read. Import "
            "the model's .vec file instead."
        )
    arguments = layout.Arguments(*_unpack(cursor, layout.ARGUMENTS))
    if version == 11 and arguments.model == layout.SUPERVISED:
        arguments = arguments._replace(max_n=0)  # Those classifiers ignored the setting.
    if arguments.buckets < 0:
        raise _damaged(f"it claims {arguments.buckets} buckets")
    if arguments.max_n > MAX_NGRAM:
        raise InvalidInput(
            f"it has n-grams of {arguments.max_n} characters, and the limit is {MAX_NGRAM}. Import "
            "the model's .vec file instead."
        )
    return arguments


def _read_dictionary(cursor: Cursor, keys: KeyCollector) -> _Dictionary:
    entries, size, labels, _, pruned = _unpack(cursor, layout.DICTIONARY)
    if min(size, labels) < 0 or entries != size + labels:
        raise _damaged(f"it claims {entries} entries, as {size} words and {labels} labels")
    if pruned != layout.NOT_PRUNED:
        raise _quantised()
    rows, kept, counts, every, label_counts = [], [], [], [], []
    for row in range(entries):
        key = cursor.read_until(b"\0", MAX_KEY_BYTES)
        count, is_label = _unpack(cursor, layout.ENTRY)
        if key is None or not 0 <= count < _MAX_COUNT or is_label != (row >= size):
            raise _damaged(f"entry {row + 1} of the {entries} in its dictionary is malformed")
        if labels:
            every.append(key)
        if is_label:
            label_counts.append(count)
        elif keys.choose([key]):
            rows.append(row)
            kept.append(key)
            counts.append(count)
    chosen = np.array(rows, np.int64), kept, np.array(counts, np.int64)
    return _Dictionary(size, *chosen, every, label_counts)


def _read_shape(cursor: Cursor, dim: int) -> int:
    quantised, rows, columns = _unpack(cursor, layout.SHAPE)
    if quantised:
        raise _quantised()
    if rows < 0 or columns != dim:
        raise _damaged(f"it has a matrix of {rows} × {columns} for vectors of {dim}")
    return int(rows)


def _read_rows(cursor: Cursor, count: int, dim: int, kind: str) -> Iterator[tuple[int, Floats]]:
    step = rows_per_block(dim)
    for start in range(0, count, step):
        size = min(step, count - start) * 4 * dim
        data = cursor.read(size)
        if len(data) < size:
            found = start + len(data) // (4 * dim)
            raise _damaged(f"it ends after {found} of its {count} {kind} rows")
        block = np.frombuffer(data, "<f4").reshape(-1, dim)
        check_numbers(block, f"{kind} row", range(start + 1, count + 1))
        yield start, block


def _subwords(
    buckets: Iterable[tuple[int, Floats]], arguments: layout.Arguments, word_rows: Floats
) -> Subwords | None:
    """Return the subwords without the buckets of zeros, since a missing bucket counts as zeros."""
    hasher = NgramHasher(max(1, arguments.min_n), arguments.max_n, arguments.buckets)
    has_ngrams = hasher.buckets > 0 and hasher.min_n <= hasher.max_n
    ids, rows = [], GrowingMatrix(arguments.dim)
    for start, block in buckets:
        if has_ngrams:
            used = np.flatnonzero(block.any(axis=1))
            ids.append(start + used)
            rows.append(block[used])
    return Subwords(hasher, np.concatenate(ids), rows.finish(), word_rows) if has_ngrams else None


def _compose(subwords: Subwords, keys: Sequence[bytes], words: Sequence[str]) -> Floats:
    """Return each word's vector: the mean of its own row and the rows of its key's n-grams."""
    own = np.asarray(subwords.word_rows)
    vectors = np.empty_like(own)
    for start in range(0, len(keys), _WORDS_AT_ONCE):
        block = slice(start, start + _WORDS_AT_ONCE)
        sums, counts = _ngram_sums(subwords, keys[block])
        vectors[block] = (own[block] + sums) / (counts + 1)
    # A key that was not UTF-8 has other n-grams now. Its own row makes up the difference.
    for row, (key, word) in enumerate(zip(keys, words, strict=True)):
        if key != word.encode():
            sums, counts = _ngram_sums(subwords, [word.encode()])
            own[row] = vectors[row] * (counts + 1) - sums
    return vectors


def _ngram_sums(subwords: Subwords, keys: Sequence[bytes]) -> tuple[Floats, Floats]:
    starts, found = subwords.hasher.hash_bytes(keys)
    sums = sum_ngram_rows(starts, found, subwords.bucket_ids, np.asarray(subwords.bucket_rows))
    return sums, np.diff(starts).astype(np.float32)[:, None]


def _unpack(cursor: Cursor, part: Struct) -> tuple[Any, ...]:
    data = cursor.read(part.size)
    if len(data) < part.size:
        raise _damaged("it ends too early")
    return part.unpack(data)


def _damaged(cause: str) -> InvalidInput:
    return InvalidInput(f"this fastText file is damaged: {cause}. Fetch or save it again.")


def _quantised() -> InvalidInput:
    return InvalidInput(
        "it is a quantised fastText model (.ftz), whose vectors are only approximate. Import the "
        ".bin or .vec file that it was made from."
    )


def _unusable(arguments: layout.Arguments, entries: int, labels: int) -> str | None:
    """Return why a supervised model's labels cannot be kept, if they cannot."""
    if not labels:
        return "it has no labels"
    if arguments.loss not in layout.LOSSES:
        return f"its loss, number {arguments.loss}, is unknown"
    if arguments.word_ngrams > MAX_NGRAM:
        return f"its n-grams have {arguments.word_ngrams} words, and the limit is {MAX_NGRAM}"
    if entries > MAX_KEYS:
        return f"it has {entries:,} words and labels, and the limit is {MAX_KEYS:,}"
    return None
