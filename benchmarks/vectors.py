"""What `within` costs, and what 8-bit storage and truncated text vectors lose.

`within` is timed against the same query with no list, on the 400,000 vectors of `serving`, one
query at a time: in process, and through the Python client. Each list has 10,000 random words, of
which 1 in 100 is unknown, and is new to the model; the note gives the time for a repeated list.

word2vec trains once on enwiki-17m, for two epochs, and a job that freezes its vectors stores them
again in 8 bits. The score is accuracy on Google's analogies. `contrastive` trains on Cranfield's
documents with one thread and one seed, once for each storage. Its score is nDCG@10 of the vectors
alone. Truncation is compared with the same number of axes after a random rotation.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from sklearn.metrics import ndcg_score

import wordkiln
from benchmarks import servers
from benchmarks.harness import Bench, Figure, alternating, timed
from benchmarks.large_model import large_model, write_arrays
from benchmarks.quality import ENGLISH
from wordkiln.jit.arrays import Floats
from wordkiln.model import Model
from wordkiln.vectors.geometry import unit_rows
from wordkiln.words.queries import WordsQueries

_LISTED = 10_000
_SHORT = 64


def run(bench: Bench) -> Iterator[Figure]:
    yield from _within(bench)
    yield _word2vec(bench)
    yield from _contrastive(bench)


def _within(bench: Bench) -> Iterator[Figure]:
    words, vectors = large_model(bench)
    model = wordkiln.load(write_arrays(bench.scratch / "large.npz", words, vectors))
    random = np.random.default_rng(0)
    lists = [
        [
            words[row] + ("" if row % 100 else "?")
            for row in random.choice(len(words), _LISTED, False)
        ]
        for _ in range(20 if bench.lines else 200)
    ]

    def milliseconds(side: WordsQueries, withins: Sequence[Any]) -> float:
        return 1000 * median(
            timed(lambda: side.neighbors(word, within=within))[0]  # noqa: B023
            for word, within in zip(words, withins, strict=False)
        )

    with (
        servers.wordkiln(bench.scratch / "data", "up") as server,
        wordkiln.Client(server.url, servers.ADMIN_KEY) as client,
    ):
        client.push("large", model)
        for place, side in {"in process": model, "over HTTP": client.model("large")}.items():
            kinds = [None] * len(lists), lists, lists[:1] * len(lists)
            plain, new, repeated = alternating(*(partial(milliseconds, side, k) for k in kinds))
            work = f"Neighbours within {_LISTED:,} of {len(words):,} words, {place}"
            note = f"{median(repeated):.1f} ms for a repeated list"
            yield Figure.of(work, "our query with no list", new, plain, "ms", note=note)


def _word2vec(bench: Bench) -> Figure:
    job: dict[str, Any] = {"evaluation": {"analogies": [bench.data / "eval/questions-words.txt"]}}
    params = {"epochs": 2, "threads": bench.threads}
    full = wordkiln.train(files=[bench.corpus(ENGLISH)], params=params, **job)
    frozen = {"freeze": True, "sample": 0}
    small = wordkiln.train(["the king"], base=full, params=frozen, storage="int8", **job)

    def accuracy(model: Model) -> float:
        [scores] = model.info()["metrics"]["evaluation"].values()
        return float(100 * scores["accuracy"])

    return _stored_as_int8("Analogies, word2vec", small, full, accuracy, "% right")


def _contrastive(bench: Bench) -> Iterator[Figure]:
    documents, queries, relevant = _cranfield(bench)
    params = {"threads": 1, "seed": 1} | ({"epochs": 1} if bench.lines else {})
    full, small = (
        wordkiln.train(documents, "contrastive", params=params, storage=storage)
        for storage in ("float32", "int8")
    )

    def ndcg(embed: Callable[[list[str]], Floats]) -> float:
        scores = unit_rows(embed(queries)) @ unit_rows(embed(documents)).T
        return float(100 * ndcg_score(relevant, scores, k=10))

    work = "Search (Cranfield), contrastive"
    yield _stored_as_int8(work, small, full, lambda model: ndcg(model.embed), "nDCG@10")
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(full.dim, _SHORT))).Q
    ordered = ndcg(lambda texts: full.embed(texts, dimensions=_SHORT))
    unordered = ndcg(lambda texts: full.embed(texts) @ axes)
    work, note = f"{work}, {_SHORT} of {full.dim} dimensions", f"{ndcg(full.embed):.1f} with all"
    yield Figure(work, "unordered axes", ordered, unordered, "nDCG@10", True, note)


def _stored_as_int8(
    work: str, small: Model, full: Model, score: Callable[[Model], float], unit: str
) -> Figure:
    ours, theirs = score(small), score(full)
    sizes = [sum(array.nbytes for array in each._version.arrays.values()) for each in (small, full)]
    note = f"{ours - theirs:+.2f} points; {sizes[0] / sizes[1]:.0%} of {sizes[1] / 1e6:.0f} MB"
    return Figure(f"{work}, int8", "float32", ours, theirs, unit, True, note)


def _cranfield(bench: Bench) -> tuple[list[str], list[str], Floats]:
    """Return the documents, the queries, and whether each document is relevant to each query."""
    whole = Bench(bench.data / "tasks/cranfield", bench.scratch)
    documents, queries = (
        {
            row["_id"]: row["text"]
            for row in map(json.loads, whole.corpus(name).read_bytes().splitlines())
        }
        for name in ("corpus.jsonl", "queries.jsonl")
    )
    judged = (line.split() for line in whole.corpus("qrels.tsv").read_text().splitlines()[1:])
    pairs = {(query, document) for query, document, score in judged if int(score) > 0}
    relevant = [[(query, document) in pairs for document in documents] for query in queries]
    return list(documents.values()), list(queries.values()), np.array(relevant, np.float32)
