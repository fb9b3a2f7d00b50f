"""Converting a supervised fastText file to a classifier's stored arrays."""

from wordkiln.classify.fasttext import LABEL_PREFIX, Settings, store_fasttext
from wordkiln.classify.labels import store_labels
from wordkiln.classify.results import Label
from wordkiln.jit.arrays import Arrays
from wordkiln.storage.fasttext_layout import Supervised


def classifier_arrays(file: Supervised, encoding: str) -> Arrays:
    """Return the arrays of the classifier's labels and of its scorer."""
    arguments, entries, counts, rows, output = file
    words = len(entries) - len(counts)
    names = entries[words:]
    if all(name.startswith(LABEL_PREFIX) and name != LABEL_PREFIX for name in names):
        names = [name.removeprefix(LABEL_PREFIX) for name in names]
    labels = [
        Label(name.decode(encoding, "backslashreplace"), count, None, None, None, [], [])
        for name, count in zip(names, counts, strict=True)
    ]
    min_n, max_n = max(1, arguments.min_n), arguments.max_n
    lengths = (min_n, max_n) if min_n <= max_n else (1, 0)
    settings = Settings(arguments.loss, words, max(1, arguments.word_ngrams), *lengths)
    return store_labels(labels) | store_fasttext(settings, entries, rows, output)
