"""Finding the pairs of words that belong together, and joining them in a text of ids."""

import math
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from wordkiln.core.context import Monitor, Progress
from wordkiln.core.specs.text import PhraseSpec
from wordkiln.jit.arrays import Array, Counts, Ids
from wordkiln.runtime.sharding import Mapper
from wordkiln.text.kernels.word_ids import join_pairs, merge_counts, pair_keys
from wordkiln.text.phrases import JOINER, PhrasePass, Phrases
from wordkiln.text.streams import Spans, as_stream
from wordkiln.training.corpus.id_text import IdText
from wordkiln.training.corpus.pruning import counting_memory

Tally = tuple[Counts, Counts]
"""Sorted keys, `first << 32 | second`, and the count of each."""

SHARD_WORDS = 1 << 21
_TALLY_BYTES = 16


def learn_phrases(text: IdText, spec: PhraseSpec, mapper: Mapper, monitor: Monitor) -> Phrases:
    """Find phrases, and leave them joined in `text`."""
    passes = []
    for number in range(spec.passes):
        found = _PairSearch(text, spec, mapper, monitor, number).run()
        if not len(found.table):
            break
        join_phrases(text, found)
        passes.append(found)
    if spec.passes and not passes:
        monitor.warn("No phrases were found. Lower text.phrases.threshold or text.phrases.delta.")
    return Phrases(passes)


def join_phrases(text: IdText, found: PhrasePass) -> None:
    """Join phrases in the text. A `red_oak` that was written so gets the joined phrase's id."""
    pairs = found.pairs()
    triples = as_stream(word for pair in pairs for word in (*pair, JOINER.join(pair)))
    firsts, seconds, joined = text.words.add(Spans.of(triples)).reshape(-1, 3).T
    order = np.lexsort((seconds, firsts))
    starts = np.searchsorted(firsts[order], np.arange(len(text.words) + 1))
    text.shorten(join_pairs(text.ids(), starts, seconds[order], joined[order]))


def count_pairs(eligible: Array, part: int, parts: int, shard: Ids) -> Tally:
    return np.unique(pair_keys(shard, eligible, part, parts), return_counts=True)


def score_pairs(spec: PhraseSpec, both: Array, first: Array, second: Array, total: int) -> Array:
    """Score pairs (a, b) that are neighbours `both` times, in a text of N words:

    mikolov = N (both - delta) / (first second), how many times likelier than chance the pair is;
    npmi = ln(N both / (first second)) / ln(N / both).
    """
    chance = first.astype(np.float64) * second / total
    if spec.scorer == "mikolov":
        return np.asarray((both - spec.delta) / chance)
    return np.asarray(np.clip(np.log(both / chance) / np.log(total / both), -1, 1))


def threshold(spec: PhraseSpec, total: int) -> float:
    if spec.threshold is not None:
        return spec.threshold
    if spec.scorer == "npmi":
        return 0.5
    # A pair seen n times scores under N / n, so a small text needs a lower bar.
    return min(max(math.sqrt(total) / 10, 1), 100)


class _PairSearch:
    """One pass of the phrase search. If memory is short, it counts exactly in several parts."""

    def __init__(
        self, text: IdText, spec: PhraseSpec, mapper: Mapper, monitor: Monitor, number: int
    ) -> None:
        self._text, self._spec, self._mapper, self._monitor = text, spec, mapper, monitor
        self._number = number
        self._ids = text.ids(writable=False)
        self._counts = text.counts()
        self._parts = max(1, math.ceil(len(self._ids) * _TALLY_BYTES / counting_memory()))

    def run(self) -> PhrasePass:
        chosen = [self._choose(*_total(self._tallies(part))) for part in range(self._parts)]
        keys, counts, scores = map(np.concatenate, zip(*chosen, strict=True))
        order, words = np.argsort(keys), self._text.words.spans()
        firsts, seconds = (words.select(half).strings() for half in _halves(keys[order]))
        return PhrasePass.of(zip(firsts, seconds, strict=True), scores[order], counts[order])

    def _tallies(self, part: int) -> Iterator[Tally]:
        starts = range(0, max(1, len(self._ids)), SHARD_WORDS)
        # Shards share a word, so that each pair lies in exactly one.
        shards = (self._ids[start : start + SHARD_WORDS + 1] for start in starts)
        count = partial(count_pairs, self._counts > self._spec.delta, part, self._parts)
        for done, tally in enumerate(self._mapper(count, shards), 1):
            passes_done = self._number + (part + done / len(starts)) / self._parts
            self._monitor.report(Progress("phrases", passes_done / self._spec.passes))
            yield tally

    def _choose(self, keys: Counts, counts: Counts) -> tuple[Counts, Counts, Array]:
        frequent = counts > self._spec.delta
        keys, counts, total = keys[frequent], counts[frequent], int(self._counts.sum())
        first, second = (self._counts[half] for half in _halves(keys))
        scores = score_pairs(self._spec, counts, first, second, total)
        good = scores > threshold(self._spec, total)
        return keys[good], counts[good], scores[good]


def _halves(keys: Counts) -> tuple[Counts, Counts]:
    return keys >> 32, keys & 0xFFFFFFFF


def _total(tallies: Iterable[Tally]) -> Tally:
    """Merge tallies of like size, so that no key is copied more than log(shards) times."""
    stack: list[Tally] = []
    for tally in tallies:
        while stack and len(stack[-1][0]) <= 2 * len(tally[0]):
            tally = merge_counts(*stack.pop(), *tally)
        stack.append(tally)
    while len(stack) > 1:
        stack.append(merge_counts(*stack.pop(), *stack.pop()))
    return stack[0]
