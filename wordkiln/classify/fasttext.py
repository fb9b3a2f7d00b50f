"""A classifier that fastText trained, which answers as fastText does, quirks included.

A text is split at ASCII white space, unfolded. Its vector is the mean of the rows of its words,
their character n-grams, its word n-grams and `</s>`, and each label has a row to multiply that by.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from wordkiln.classify.checks import check_keys, check_weights
from wordkiln.classify.kernels.fasttext_lines import leaf_products, sum_lines, token_hashes
from wordkiln.classify.scorer import sigmoid, softmax
from wordkiln.core.queries.cost import Cost
from wordkiln.jit.arrays import Array, Arrays, Bytes, Counts, Floats
from wordkiln.jit.key_table import find_keys, number_keys
from wordkiln.storage.checks import ArrayCheck
from wordkiln.storage.fasttext_layout import (
    HIERARCHICAL,
    LOSSES,
    MAX_NGRAM,
    NEGATIVE_SAMPLING,
    ONE_VS_ALL,
)
from wordkiln.text.streams import Text
from wordkiln.vectors.kernels.ngrams import ngram_buckets

LABEL_PREFIX = b"__label__"

_END_OF_LINE = b"</s>"
# fastText adds this to a probability before it takes the logarithm, and never takes it off.
_EXTRA = 1e-5
# Its sigmoid is a table, with this many steps from minus the reach to plus it.
_SIGMOID_REACH, _SIGMOID_STEPS = 8, 512


class Settings(NamedTuple):
    loss: int
    words: int
    word_ngrams: int
    min_n: int
    max_n: int


def store_fasttext(
    settings: Settings, entries: Sequence[bytes], rows: Floats, output: Floats
) -> dict[str, Array]:
    """Return the scorer's arrays.

    `entries` are the words and then the labels. With few labels, rows are stored as scores.
    """
    arrays = {
        "fasttext_settings": np.array(settings, np.int64),
        "fasttext_slots": number_keys(token_hashes(*_marked(entries))[0]),
    }
    if len(output) <= output.shape[1]:
        return arrays | {"fasttext_rows": rows @ output.T}
    return arrays | {"fasttext_rows": rows, "fasttext_output": output}


def check_fasttext(check: ArrayCheck, labels: int) -> None:
    settings = Settings(*check.integers("fasttext_settings", np.int64, 5).tolist())
    sound = settings.loss in LOSSES and settings.min_n >= 1
    sound = sound and max(settings.word_ngrams, settings.min_n, settings.max_n) <= MAX_NGRAM
    check.require(sound, "fasttext_settings", "must be those of a fastText classifier")
    check_keys(check, "fasttext_slots", settings.words + labels)
    width = labels
    if "fasttext_output" in check:
        width = check_weights(check, "fasttext_output", labels, None).shape[1]
    rows = check_weights(check, "fasttext_rows", None, width)
    check.require(len(rows) >= settings.words, "fasttext_rows", "must have a row for each word")


class FasttextScorer:
    cost = Cost(held=4, light=True)

    def __init__(self, arrays: Arrays) -> None:
        self._settings = Settings(*arrays["fasttext_settings"].tolist())
        self._slots, self._rows = arrays["fasttext_slots"], arrays["fasttext_rows"]
        self._output = arrays.get("fasttext_output")
        self._counts = arrays["label_counts"]
        self.multi_label = self._settings.loss in (ONE_VS_ALL, NEGATIVE_SAMPLING)

    def probabilities(self, texts: Sequence[Text]) -> tuple[Floats, Array]:
        _, scores, known = self._score(texts, by_token=False)
        if self._settings.loss == HIERARCHICAL:
            probabilities: Array = leaf_products(sigmoid(scores), self._children, _EXTRA)
        else:
            probabilities = (_tabled_sigmoid if self.multi_label else softmax)(scores) + _EXTRA
        return np.minimum(probabilities, 1), known

    def word_weights(self, text: Text, labels: Sequence[int]) -> tuple[list[str], Array]:
        tokens, scores, _ = self._score([text], by_token=True)
        if self._settings.loss == HIERARCHICAL:
            weights = scores @ np.array([self._turns(label) for label in labels]).T
        else:
            weights = scores[:, labels] - (not self.multi_label) * scores.mean(1, keepdims=True)
        return [token.decode() for token in tokens[:-1]], weights[:-1]

    def _score(self, texts: Sequence[Text], by_token: bool) -> tuple[list[bytes], Floats, Array]:
        """Return the tokens, the scores of each text or of one text's tokens, and which are
        known."""
        settings, lines = self._settings, list(map(_tokens, texts))
        tokens = list(chain.from_iterable(lines))
        owners = np.repeat(np.arange(len(lines)), list(map(len, lines)))
        marked, bounds = _marked(tokens)
        keys, hashes = token_hashes(marked, bounds)
        ids = find_keys(self._slots, keys)
        if (ids >= settings.words).any() or LABEL_PREFIX in marked.data.tobytes():
            # Labels in a text are passed over. A line always keeps its end.
            is_word = np.where(ids < 0, [not t.startswith(LABEL_PREFIX) for t in tokens], False)
            is_word |= (ids >= 0) & (ids < settings.words)
            is_word[np.cumsum(list(map(len, lines))) - 1] = True
            ids[ids >= settings.words] = -1
            tokens = [token for token, kept in zip(tokens, is_word, strict=True) if kept]
            ids, hashes, owners = ids[is_word], hashes[is_word], owners[is_word]
            marked, bounds = _marked(tokens)
        buckets = len(self._rows) - settings.words
        longest = settings.max_n if buckets else 0
        grams = ngram_buckets(marked, bounds, settings.min_n, longest, buckets)
        ends = np.cumsum(np.bincount(owners))
        has_rows = (ids >= 0) | (np.diff(grams[0]) > 0)
        has_rows[ends - 1] = False
        known = np.bincount(owners, has_rows) > 0

        owners = np.arange(len(tokens)) if by_token else owners
        sums = np.zeros((owners[-1] + 1, self._rows.shape[1]), np.float32)
        sizes = settings.words, settings.word_ngrams
        counts = sum_lines((ids, hashes, *grams), ends, self._rows, sizes, owners, sums)
        sums /= np.maximum(counts, 1)[:, None]
        return tokens, sums if self._output is None else sums @ self._output.T, known

    @cached_property
    def _children(self) -> Counts:
        """Return the Huffman tree of the labels' counts, with ties broken as fastText breaks
        them."""
        counts, children = self._counts.tolist(), []
        leaf, node = len(counts) - 1, len(counts)
        for _ in range(2 * len(self._counts) - 2):
            if leaf >= 0 and (node == len(counts) or counts[leaf] < counts[node]):
                children.append(leaf)
                leaf -= 1
            else:
                children.append(node)
                node += 1
            if len(children) % 2 == 0:
                counts.append(counts[children[-2]] + counts[children[-1]])
        return np.array(children, np.int64).reshape(-1, 2)

    def _turns(self, label: int) -> Floats:
        """Return, for each inner node, 1 if a label's path goes right there, -1 if left, else 0."""
        turns, node = np.zeros(len(self._counts), np.float32), label
        while len(found := np.argwhere(self._children == node)):
            [(parent, side)] = found
            turns[parent], node = 2 * side - 1, len(self._counts) + parent
        return turns


def _tokens(text: Text) -> list[bytes]:
    """Tokenise as fastText does: a line break is a space, and a literal `</s>` ends the text."""
    line = text if isinstance(text, str) else " ".join(text)
    tokens = [*line.encode(errors="replace").replace(b"\0", b" ").split(), _END_OF_LINE]
    return tokens[: tokens.index(_END_OF_LINE) + 1]


def _marked(tokens: Sequence[bytes]) -> tuple[Bytes, Counts]:
    sizes = np.fromiter(map(len, tokens), np.int64, len(tokens))
    marked = np.frombuffer(b"<%b>" % b"><".join(tokens), np.uint8)
    return marked, np.append(0, np.cumsum(sizes + 2))


def _tabled_sigmoid(scores: Floats) -> Floats:
    step = 2 * _SIGMOID_REACH / _SIGMOID_STEPS
    tabled = sigmoid(np.floor((scores + _SIGMOID_REACH) / step) * step - _SIGMOID_REACH)
    return np.where(np.abs(scores) > _SIGMOID_REACH, scores > 0, tabled)
