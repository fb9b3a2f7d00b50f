"""Whether vectors that an app has stored still work after the model is trained again.

A server trains a model on four fifths of a set's documents, in a fixed random order, and those
documents are embedded. It then trains the same name on all of them. Both jobs have the default
settings, and the second must go live. Queries are embedded by the new version, and search the
stored vectors or the same documents embedded afresh. The figure is the share of queries whose
nearest document is relevant, or has their label. The initialisation and the rule that holds an
alias back were chosen on other sets: THUCNews, XQuAD, STS-B and paragraphs of Wikipedia.
"""

import csv
import json
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

import wordkiln
from benchmarks import servers
from benchmarks.harness import Bench, Figure
from wordkiln.jit.arrays import Array


class _Task(NamedTuple):
    documents: Sequence[str]
    queries: Sequence[str]
    relevant: Array
    """A row for each query, and a column for each document."""


def run(bench: Bench) -> Iterator[Figure]:
    tasks = {
        "Banking77": _labelled(bench, "banking77"),
        "Cranfield": _judged(bench, "cranfield"),
        "CMRC": _judged(bench, "cmrc2018"),
    }
    with (
        servers.wordkiln(bench.scratch / "data", "up") as server,
        wordkiln.Client(server.url, servers.ADMIN_KEY) as client,
    ):
        for algorithm in ("word2vec", "contrastive"):
            for name, task in tasks.items():
                yield _retrain(client, algorithm, name, task)


def _retrain(client: wordkiln.Client, algorithm: str, name: str, task: _Task) -> Figure:
    ref, kept = f"{algorithm}-{name}", len(task.documents) * 4 // 5
    model = client.model(ref)
    documents, relevant = task.documents[:kept], task.relevant[:, :kept]
    answerable = np.flatnonzero(relevant.any(axis=1))
    queries = [task.queries[at] for at in answerable.tolist()]

    def accuracy(vectors: Array) -> float:
        nearest = (model.embed(queries, normalize=True) @ vectors.T).argmax(axis=1)
        return float(100 * relevant[answerable, nearest].mean())

    client.train(ref, texts=documents, algorithm=algorithm)
    stored = model.embed(documents, normalize=True)
    before = accuracy(stored)
    job = client.train(ref, texts=task.documents, algorithm=algorithm)
    if job.held_back:
        raise RuntimeError(job.held_back)
    ours, fresh = accuracy(stored), accuracy(model.embed(documents, normalize=True))
    work, note = f"Stored `{algorithm}` vectors, {name}", f"Before training again: {before:.1f}%"
    return Figure(work, "Freshly embedded ones", ours, fresh, "% right", True, note)


def _labelled(bench: Bench, folder: str) -> _Task:
    train, test = (
        list(csv.reader(bench.task_lines(folder, f"{part}.csv")))[1:] for part in ("train", "test")
    )
    random.Random(0).shuffle(train)
    (documents, labels), (queries, answers) = zip(*train, strict=True), zip(*test, strict=True)
    return _Task(documents, queries, np.array(answers)[:, None] == np.array(labels))


def _judged(bench: Bench, folder: str) -> _Task:
    corpus, queries = (
        [*map(json.loads, bench.task_lines(folder, f"{part}.jsonl"))]
        for part in ("corpus", "queries")
    )
    random.Random(0).shuffle(corpus)
    judged = {tuple(line.split()[:2]) for line in bench.task_lines(folder, "qrels.tsv")}
    relevant = [[(query["_id"], each["_id"]) in judged for each in corpus] for query in queries]
    texts = ([record["text"] for record in records] for records in (corpus, queries))
    return _Task(next(texts), next(texts), np.array(relevant))
