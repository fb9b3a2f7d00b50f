"""Each label's keywords and typical examples."""

import numpy as np

from wordkiln.classify.rows import Description, quoted
from wordkiln.classify.train.terms import Terms
from wordkiln.jit.arrays import Array, Counts

KEYWORDS, EXAMPLES = 10, 5


def describe(
    terms: Terms, documents: list[str], rows: Counts, labels: Array, count: int
) -> list[Description]:
    """Describe `count` labels. `rows` and `labels` pair each row with each of its labels.

    A keyword has the highest p × ln(p / q), where p is the share of the label's rows that have it
    and q that of all rows. An example has the highest tf-idf cosine with the label's other rows.
    """
    matrix, size = terms.matrix, len(terms.words)
    lengths = np.diff(matrix.starts)[rows]
    pairs = np.arange(len(rows)).repeat(lengths)
    entries = (
        np.arange(lengths.sum()) + (matrix.starts[rows] - (np.cumsum(lengths) - lengths))[pairs]
    )
    keys, places, counts = np.unique(
        labels[pairs].astype(np.int64) * size + matrix.columns[entries],
        return_inverse=True,
        return_counts=True,
    )
    owners, words = np.divmod(keys, max(size, 1))
    shares = counts / np.bincount(labels, minlength=count)[owners]
    # A lone Chinese character says less to a reader than a word does.
    plain = np.array([1 if len(word) > 1 else 0.4 for word in terms.words])[words]
    merits = shares * np.log(shares * len(documents) / terms.frequencies[words])
    merits *= plain * (1 - 0.5 / counts)
    values = matrix.values[entries]
    typical = np.bincount(pairs, values * (np.bincount(places, values)[places] - values), len(rows))
    keywords = _best(owners[merits > 0], merits[merits > 0], words[merits > 0], count, KEYWORDS)
    examples = _best(labels, typical, rows, count, 10 * EXAMPLES)
    return [
        ([terms.words[word] for word in own], _varied([documents[row] for row in best]))
        for own, best in zip(keywords, examples, strict=True)
    ]


def _best(groups: Array, merits: Array, items: Array, count: int, most: int) -> list[list[int]]:
    order = np.lexsort((-merits, groups))
    starts = groups[order].searchsorted(np.arange(count + 1)).tolist()
    return [items[order[starts[at] : starts[at + 1]][:most]].tolist() for at in range(count)]


def _varied(documents: list[str]) -> list[str]:
    """Return the first few that do not have nearly the same words as an earlier one."""
    chosen: dict[str, set[str]] = {}
    for text in map(quoted, documents):
        words = {*text.lower().split()}
        if all(len(words & other) < 0.7 * len(words | other) for other in chosen.values()):
            chosen[text] = words
        if len(chosen) == EXAMPLES:
            break
    return [*chosen]
