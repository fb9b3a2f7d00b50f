"""The index's answers beside bm25s's, scored by pytrec_eval."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import mean
from typing import Any

import bm25s
import numpy as np
import pytrec_eval
import rjieba

import wordkiln
from benchmarks.harness import Bench, Figure
from benchmarks.search_peers import english_tokens

_SETS = {"cranfield": "Cranfield", "xquad-en": "XQuAD", "cmrc2018": "CMRC 2018"}

SearchSet = tuple[dict[str, str], dict[str, str], dict[str, dict[str, int]]]
"""The documents and the queries by id, and each query's grades by document."""


def search_set(bench: Bench, folder: str) -> SearchSet:
    judged: dict[str, dict[str, int]] = defaultdict(dict)
    for query, document, grade in map(str.split, bench.task_lines(folder, "qrels.tsv")[1:]):
        judged[query][document] = int(grade)
    return _texts(bench, folder, "corpus"), _texts(bench, folder, "queries"), judged


def quality(bench: Bench) -> Iterator[Figure]:
    for folder, name in _SETS.items():
        corpus, queries, judged = search_set(bench, folder)
        ids, texts, query_texts = list(corpus), list(corpus.values()), list(queries.values())

        model = wordkiln.train(texts, "index", ids=ids, progress=False)
        ours = {
            mode: ndcg(judged, list(queries), model.search_batch(query_texts, mode=mode))
            for mode in ("hybrid", "bm25", "dense")
        }
        tokenize = chinese_tokens if folder == "cmrc2018" else english_tokens
        rows, scores = _bm25s(tokenize(texts)).retrieve(tokenize(query_texts), show_progress=False)
        found = [
            list(zip(np.take(ids, some).tolist(), each.tolist(), strict=True))
            for some, each in zip(rows, scores, strict=True)
        ]
        theirs = ndcg(judged, list(queries), found)
        note = (
            f"{ours['hybrid'] - theirs:+.1f} points; our BM25 alone {ours['bm25']:.1f}, and our "
            f"vectors alone {ours['dense']:.1f}"
        )
        work, peer = f"Default search on {name}", "bm25s with stems and stop words"
        yield Figure(work, peer, ours["hybrid"], theirs, "nDCG@10", True, note)


def largest_difference(bench: Bench) -> float:
    """Return the largest gap from bm25s's scores on the same tokens, in Cranfield's top 100s."""
    texts, queries = (
        list(_texts(bench, "cranfield", part).values()) for part in ("corpus", "queries")
    )
    model = wordkiln.train(texts, "index", params={"vectors": None}, progress=False)
    # Near spellings would add terms to a query that bm25s is not given.
    peer, found = _bm25s(model.tokenize(texts)), model.search_batch(queries, 100, typos=False)
    return max(
        abs(float(scores[int(hit.id)]) - hit.score)
        for scores, hits in zip(map(peer.get_scores, model.tokenize(queries)), found, strict=True)
        for hit in hits
    )


def _bm25s(tokens: list[list[str]]) -> Any:
    index = bm25s.BM25(method="lucene")
    index.index(tokens, show_progress=False)
    return index


def chinese_tokens(texts: list[str]) -> list[list[str]]:
    stop = set(bm25s.stopwords.STOPWORDS_CHINESE)
    segmented = (rjieba.cut(text.lower()) for text in texts)
    return [[w for w in words if w not in stop and any(map(str.isalnum, w))] for words in segmented]


def ndcg(judged: Any, queries: list[str], found: Sequence[Sequence[Any]]) -> float:
    run = {
        query: {hit[0]: hit[1] for hit in hits} for query, hits in zip(queries, found, strict=True)
    }
    scores = pytrec_eval.RelevanceEvaluator(judged, {"ndcg_cut.10"}).evaluate(run)
    return float(100 * mean(scores.get(query, {}).get("ndcg_cut_10", 0) for query in judged))


def _texts(bench: Bench, folder: str, part: str) -> dict[str, str]:
    records = map(json.loads, bench.task_lines(folder, f"{part}.jsonl"))
    return {record["_id"]: record["text"] for record in records}
