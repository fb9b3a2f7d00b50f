"""How well an index ranks with `params.encoder: auto`, against the encoder alone and its fusion.

The figure is nDCG@10, by pytrec_eval, over at most 1,000 random queries of each set. None of these
sets was used to choose the [weights](search.md#the-hybrid-score-with-an-encoder). Banking77's
documents are one random training example of each intent, and its queries are test rows.

Every side has the same 8-bit encoder: all-MiniLM-L6-v2, or paraphrase-multilingual-MiniLM-L12-v2
for Chinese. Alone, it ranks by cosine and reads the start of a long document, as
sentence-transformers does. Its reciprocal-rank fusion (RRF) with bm25s takes the top 100 of each.
bm25s has stems and stop words, and its `k1` and `b` and the fusion's constant are those of 12
settings that score best on average over these same sets, which favours that peer. Each row is
against the better of the two.
"""

import csv
import random
import warnings
from collections import defaultdict
from collections.abc import Iterator
from statistics import mean
from typing import Any

import bm25s
import numpy as np

import wordkiln
from benchmarks.harness import Bench, Figure
from benchmarks.search_peers import english_tokens
from benchmarks.search_quality import SearchSet, chinese_tokens, ndcg, search_set
from wordkiln.encoders.pretrained.sources import ENGLISH, MULTILINGUAL
from wordkiln.errors import TrainingWarning

_SETS = {
    "banking77": "Banking77 as a FAQ",
    "covid-faq": "COVID-QA's FAQ",
    "hint3-curekart": "HINT3 Curekart",
    "cranfield": "Cranfield",
    "cisi": "CISI",
    "xquad-en": "XQuAD",
    "cmrc2018": "CMRC 2018",
    "lcqmc": "LCQMC",
}
_CHINESE = ("cmrc2018", "lcqmc")
_QUERIES, _DEPTH = 1000, 100
_BM25 = ((1.5, 0.75), (1.2, 0.75), (0.9, 0.4))
_CONSTANTS = (1, 5, 20, 60)
_USUAL = (1.5, 0.75, 60)


def run(bench: Bench) -> Iterator[Figure]:
    scores = {name: _measure(bench, folder) for folder, name in _SETS.items()}
    means = {side: mean(own[side] for own in scores.values()) for side in scores[_SETS["cisi"]]}
    best = max((side for side in means if isinstance(side, tuple)), key=means.__getitem__)
    for name, own in (scores | {f"the mean of these {len(scores)} sets": means}).items():
        peer, theirs = "The encoder alone", own["encoder"]
        if own[best] > theirs:
            peer, theirs = "RRF of the encoder and bm25s", own[best]
        note = (
            f"{own['with'] - theirs:+.1f} points. The encoder alone {own['encoder']:.1f}; RRF "
            f"{own[best]:.1f}, or {own[_USUAL]:.1f} with the usual settings; ours with no encoder "
            f"{own['without']:.1f}"
        )
        if own is means:
            note += ". RRF's best k1, b and constant are {}, {} and {}".format(*best)
        yield Figure(
            f"Search with an encoder, on {name}", peer, own["with"], theirs, "nDCG@10", True, note
        )


def _measure(bench: Bench, folder: str) -> dict[Any, float]:
    """Return the score of each side. A fusion's name is its k1, b and constant."""
    corpus, queries, judged = (
        _intents(bench) if folder == "banking77" else search_set(bench, folder)
    )
    chosen = random.Random(0).sample(sorted(judged), min(len(judged), bench.lines or _QUERIES))
    judged = {query: judged[query] for query in chosen}
    ids, texts, questions = list(corpus), list(corpus.values()), [queries[id_] for id_ in chosen]

    def score(matrix: Any) -> float:
        tops = np.argsort(-matrix, axis=1, kind="stable")[:, :10]
        return ndcg(
            judged, chosen, [[(ids[row], -at) for at, row in enumerate(top)] for top in tops]
        )

    scores: dict[Any, float] = {}
    for side, source in (("without", None), ("with", "auto")):
        params = {"encoder": source, "threads": bench.threads if source else 1}
        with warnings.catch_warnings(action="ignore", category=TrainingWarning):
            index = wordkiln.train(texts, "index", ids=ids, params=params, progress=False)
        scores[side] = ndcg(judged, chosen, index.search_batch(questions))

    encoder = wordkiln.encoder((MULTILINGUAL if folder in _CHINESE else ENGLISH).repository)
    documents = encoder.embed(texts, input_type="document", normalize=True)
    cosines = encoder.embed(questions, input_type="query", normalize=True) @ documents.T
    scores["encoder"], dense = score(cosines), _ranks(cosines)

    tokenize = chinese_tokens if folder in _CHINESE else english_tokens
    tokens, query_tokens = tokenize(texts), tokenize(questions)
    for k1, b in _BM25:
        peer = bm25s.BM25(k1=k1, b=b, method="lucene")
        peer.index(tokens, show_progress=False)
        bm25 = np.array([peer.get_scores(q) if q else np.zeros(len(ids)) for q in query_tokens])
        sparse = np.where(bm25 > 0, _ranks(bm25), np.inf)
        for constant in _CONSTANTS:
            scores[k1, b, constant] = score(1 / (constant + dense) + 1 / (constant + sparse))
    return scores


def _ranks(scores: Any) -> Any:
    """Return each document's rank from 1, or infinity past the depth that is fused."""
    ranks = np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1) + 1
    return np.where(ranks <= _DEPTH, ranks, np.inf)


def _intents(bench: Bench) -> SearchSet:
    train, test = (
        list(csv.DictReader(bench.task_lines("banking77", f"{part}.csv")))
        for part in ("train", "test")
    )
    examples, choose = defaultdict(list), random.Random(0).choice
    for row in train:
        examples[row["category"]].append(row["text"])
    return (
        {intent: choose(texts) for intent, texts in examples.items()},
        {str(at): row["text"] for at, row in enumerate(test)},
        {str(at): {row["category"]: 1} for at, row in enumerate(test)},
    )
