"""The part of a supervised fastText file that its words' vectors leave out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from wordkiln.classify.fasttext import LABEL_PREFIX, LOSSES, MAX_NGRAM, Settings, store_fasttext
from wordkiln.classify.labels import store_labels
from wordkiln.classify.results import Label
from wordkiln.jit.arrays import Arrays, Floats
from wordkiln.jit.key_table import MAX_KEYS
from wordkiln.storage import fasttext_layout as layout
from wordkiln.words.formats.vector_file import VectorFile


@dataclass(frozen=True)
class ClassifierFile(VectorFile):
    classifier: Arrays = field(default_factory=dict)
    """The arrays of its labels and its scorer."""


def unusable(arguments: layout.Arguments, entries: int, labels: int) -> str | None:
    """Why a supervised model's labels cannot be kept, if they cannot."""
    if not labels:
        return "it has no labels"
    if arguments.loss not in LOSSES:
        return f"its loss, number {arguments.loss}, is unknown"
    if arguments.word_ngrams > MAX_NGRAM:
        return f"its n-grams have {arguments.word_ngrams} words, and the limit is {MAX_NGRAM}"
    if entries > MAX_KEYS:
        return f"it has {entries:,} words and labels, and the limit is {MAX_KEYS:,}"
    return None


def classifier_arrays(
    arguments: layout.Arguments,
    entries: Sequence[bytes],
    counts: Sequence[int],
    rows: Floats,
    output: Floats,
    encoding: str,
) -> Arrays:
    """`counts` are those of the labels, which are the last `entries`."""
    words = len(entries) - len(counts)
    names = entries[words:]
    if all(name.startswith(LABEL_PREFIX) and name != LABEL_PREFIX for name in names):
        names = [name.removeprefix(LABEL_PREFIX) for name in names]
    labels = [
        Label(name.decode(encoding, "backslashreplace"), count, None, None, None)
        for name, count in zip(names, counts, strict=True)
    ]
    min_n, max_n = max(1, arguments.min_n), arguments.max_n
    lengths = (min_n, max_n) if min_n <= max_n else (1, 0)
    settings = Settings(arguments.loss, words, max(1, arguments.word_ngrams), *lengths)
    return store_labels(labels) | store_fasttext(settings, entries, rows, output)
