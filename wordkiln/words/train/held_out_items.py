"""Holding some documents' last items out of training, to see if recommendations find them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

import numpy as np

from wordkiln.core.context import Monitor
from wordkiln.jit.arrays import Counts
from wordkiln.jit.strings import END
from wordkiln.storage.mapping import map_file
from wordkiln.training.corpus.encoded import Corpus
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.words import nearest
from wordkiln.words.items import ItemPredictor, recent
from wordkiln.words.spec.word2vec import Word2VecParams

K = 10
MOST_HELD_OUT = 2000
FEWEST_HELD_OUT = 50
_SHARE_OF_TOKENS = 0.02
_LONGEST_DOCUMENT = 10_000
_SCORES_AT_ONCE = 1 << 24


@dataclass(frozen=True)
class HeldOutItems:
    baskets: list[list[int]]
    """What came before each held-out item."""
    items: list[int]
    positions: Counts
    counts: Counts
    """Each word's count in the text that is left to train on."""

    @classmethod
    def choose(cls, corpus: Corpus) -> Self | None:
        """Choose the documents to hold out, whatever the params, or return None if too few qualify.

        An item that its document has already is passed over, since none is recommended twice.
        """
        ids, ends = corpus.ids, np.flatnonzero(corpus.ids == END)
        lengths = np.diff(ends, prepend=-1) - 1
        usable = np.flatnonzero((lengths >= 2) & (lengths <= _LONGEST_DOCUMENT))
        wanted = min(MOST_HELD_OUT, int(_SHARE_OF_TOKENS * corpus.counts.sum()))
        drawn = np.random.default_rng(0).permutation(usable)[: 10 * wanted]
        spans = zip(ends[drawn] - lengths[drawn], ends[drawn] - 1, strict=True)
        chosen = [*islice(((a, b) for a, b in spans if ids[b] not in ids[a:b]), wanted)]
        if len(chosen) < FEWEST_HELD_OUT:
            return None
        positions = np.array([last for _, last in chosen])
        counts = corpus.counts - np.bincount(ids[positions], minlength=len(corpus.counts))
        baskets = [ids[first:last].tolist() for first, last in chosen]
        return cls(baskets, ids[positions].tolist(), positions, counts)

    def hidden_from(self, corpus: Corpus, scratch: Path) -> Corpus:
        """Return a copy of the text in which those documents end one item sooner."""
        path = Path(mkdtemp(dir=scratch), "ids")
        corpus.ids.tofile(path)
        np.memmap(path, np.int32, "r+")[self.positions] = END
        return replace(corpus, ids=map_file(path).view(np.int32))

    def recalls(self, embeddings: Embeddings, params: Word2VecParams) -> dict[str, Any]:
        """Return, for each way to recommend, the share of the held-out items that are among its
        ten."""
        recalls = {"neighbors": self._recall(self._neighbors(embeddings, params))}
        if params.loss != "hierarchical":
            recalls["next_words"] = self._recall(self._predicted(embeddings, params))
        recalls["popular"] = self._recall(self._popular())
        return {"held_out": len(self.items), f"recall_at_{K}": recalls}

    def _recall(self, recommended: Iterable[Iterable[int]]) -> float:
        hits = (item in rows for item, rows in zip(self.items, recommended, strict=True))
        return sum(hits) / len(self.items)

    def _neighbors(self, embeddings: Embeddings, params: Word2VecParams) -> list[list[int]]:
        baskets = [list(map(embeddings.vocabulary.word, rows)) for rows in self.baskets]
        vectors = embeddings.embed_batch([recent(basket, params) for basket in baskets]).vectors
        searches = [
            search
            for vector, basket in zip(vectors, baskets, strict=True)
            for search in nearest.plan_neighbors(embeddings, [vector], K, exclude=basket)
            if search
        ]
        return [list(hits.rows) for hits in embeddings.search(searches)]

    def _predicted(self, embeddings: Embeddings, params: Word2VecParams) -> Iterable[Counts]:
        predictor = ItemPredictor(embeddings, params, self.counts)
        step, k = max(1, _SCORES_AT_ONCE // len(self.counts)), min(K, len(self.counts))
        for at in range(0, len(self.baskets), step):
            for scores in predictor.scores(self.baskets[at : at + step]):
                yield np.argpartition(scores, -k)[-k:]

    def _popular(self) -> Iterable[Iterable[int]]:
        ranked = np.argsort(-self.counts, kind="stable")[: _LONGEST_DOCUMENT + K].tolist()
        for own in map(set, self.baskets):
            yield list(islice((row for row in ranked if row not in own), K))


def warn_if_popularity_wins(report: dict[str, Any], monitor: Monitor) -> None:
    recalls = report[f"recall_at_{K}"]
    neighbors, popular = recalls["neighbors"], recalls["popular"]
    if neighbors >= popular:
        return
    predicted = recalls.get("next_words", 0)
    remedy = (
        f"Recommend with next_words, which scored {predicted:.3f}"
        if predicted > popular
        else "Try noise_exponent 0, more epochs and a higher min_count"
    )
    monitor.warn(
        f"Recommending the most popular items beats this version's neighbours: recall@{K} is "
        f"{popular:.3f} against {neighbors:.3f}, on {report['held_out']:,} held-out last items. "
        f"{remedy}; see docs/items.md."
    )
