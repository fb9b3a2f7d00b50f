"""Vectors distilled from all-MiniLM-L6-v2, against that teacher, WordLlama and tf-idf.

The job has its defaults. It reads the sentences of STS-B's training pairs, without their ratings
and without those that a development pair also has. A score is Spearman's correlation of cosines
with human ratings of the 1,500 development pairs, on which no default was chosen. tf-idf is
scikit-learn's, with whichever scores best of counting the training or the development sentences,
and of linear or sublinear tf. WordLlama is its default model of 256 dimensions, as it is
published. The int8 row stores the same trained table both ways.

Speeds are for the 3,000 development sentences, as vectors of length 1, with both cores open to
every side. The teacher runs as an `encoder` in int8, and over HTTP as fastembed runs it.
WordLlama gets texts that are sorted by length already, and its best of three batch sizes.
Over HTTP, each side is one uvicorn process, and wrk keeps four connections busy on the same cores
with requests of 64 sentences. OpenAI's client asks for base64; others ask for numbers.
"""

import csv
import json
import logging
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import wordllama
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import paired_cosine_distances

import wordkiln
from benchmarks import fastembed_peer, servers
from benchmarks.harness import Bench, Figure, timed
from benchmarks.wrk import load
from wordkiln.model import Model
from wordkiln.vectors.embeddings import Embeddings, store_dense

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
SCORE = "`distill`: text similarity (STS-B)"

Embed = Callable[[list[str]], Any]


def run(bench: Bench) -> Iterator[Figure]:
    logging.getLogger().setLevel(logging.WARNING)  # Importing WordLlama lowers it.
    (train, _), (texts, ratings) = _pairs(bench, "en-train.csv"), _pairs(bench, "en-dev.csv")
    rated = set(texts)
    train = [text for text in train if text not in rated]
    wordkiln.encoder(TEACHER)  # The download is not timed.
    params = {"teacher": TEACHER, "threads": bench.threads}
    if bench.lines:
        params["teacher_words"] = bench.lines
    seconds, model = timed(lambda: wordkiln.train(train, "distill", params=params))
    teacher = wordkiln.encoder(TEACHER)
    llama = wordllama.WordLlama.load(
        cache_dir=Path(wordllama.__file__).parent, disable_download=True
    )

    def score(vectors: Any) -> float:
        distances = paired_cosine_distances(vectors[0::2], vectors[1::2])
        return float(100 * spearmanr(-distances, ratings).statistic)

    teacher.embed(texts[:64])
    teachers_seconds, teachers_vectors = timed(lambda: teacher.embed(texts))
    tfidf = max(
        score(TfidfVectorizer(sublinear_tf=sublinear).fit(counted).transform(texts))
        for sublinear, counted in product((False, True), (train, texts))
    )
    ours = score(model.embed(texts))
    note = f"{len(model):,} words; distilled in {seconds:.0f} s"
    yield Figure(SCORE, "its teacher", ours, score(teachers_vectors), "Spearman", True, note)
    yield Figure(SCORE, "WordLlama", ours, score(llama.embed(texts)), "Spearman", True)
    yield Figure(
        SCORE, "scikit-learn's tf-idf", ours, tfidf, "Spearman", True, f"{ours - tfidf:+.1f} points"
    )
    small = _as_int8(model)
    rounded = score(small.embed_batch(texts).vectors)
    sizes = (
        sum(a.nbytes for a in each.values()) / 1e6 for each in (small.arrays, model._version.arrays)
    )
    note = "{:+.2f} points; {:.0f} MB against {:.0f}".format(rounded - ours, *sizes)
    yield Figure(f"{SCORE}, int8", "float32", rounded, ours, "Spearman", True, note)

    work, by_length = "Embedding short texts in process", sorted(texts, key=len)
    speed = _speed(partial(model.embed, normalize=True), texts)
    llamas = max(
        _speed(partial(llama.embed, norm=True, batch_size=size), by_length)
        for size in (64, 256, 1024)
    )
    theirs = len(texts) / teachers_seconds
    yield Figure(work, "MiniLM-L6, as our `encoder`", speed, theirs, "texts/s", True)
    yield Figure(work, "WordLlama", speed, llamas, "texts/s", True)
    yield from _over_http(bench, model, texts)


def _pairs(bench: Bench, name: str) -> tuple[list[str], list[float]]:
    """Return the pairs' sentences, interleaved, and the ratings."""
    (bench.scratch / "tasks/stsb").mkdir(parents=True, exist_ok=True)
    with bench.corpus(f"tasks/stsb/{name}").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    return [text for row in rows for text in row[:2]], [float(row[2]) for row in rows]


def _as_int8(model: Model) -> Embeddings:
    whole = Embeddings.from_version(model._version)
    arrays = store_dense(whole.vocabulary, whole.vectors, whole.pipeline, whole.subwords, "int8")
    return Embeddings(whole.pipeline, arrays, pooling=whole.pooling)


def _speed(embed: Embed, texts: list[str]) -> float:
    embed(texts)
    return len(texts) / float(np.median([timed(lambda: embed(texts))[0] for _ in range(15)]))


def _over_http(bench: Bench, model: Model, texts: list[str]) -> Iterator[Figure]:
    batches = [texts[at : at + 64] for at in range(0, len(texts) - 63, 64)]
    # wrk does not count the requests that are under way at the end, so the slow side runs longer.
    durations = (2, 4) if bench.lines else (5, 25)
    with (
        servers.wordkiln(bench.scratch / "data", "up") as ours,
        servers.fastembed(fastembed_peer.folder(bench.scratch), bench.threads) as theirs,
        wordkiln.Client(ours.url, servers.ADMIN_KEY) as client,
    ):
        client.push("distilled", model)
        for form in ("base64", "float"):
            bodies = [
                {"model": "distilled", "input": batch, "encoding_format": form} for batch in batches
            ]
            loads = []
            for server, seconds in zip((ours, theirs), durations, strict=True):
                assert (
                    len(server.client.post("/v1/embeddings", json=bodies[0]).json()["data"]) == 64
                )
                requests = [f"/v1/embeddings {json.dumps(body)}" for body in bodies]
                loads.append(load(server.url, requests, seconds, connections=4))
                # This answer comes after those that wrk left waiting.
                server.client.post("/v1/embeddings", json=bodies[0])
            work = f"`/v1/embeddings`, 64 texts a request, {form}"
            rates = loads[0].per_second, loads[1].per_second
            yield Figure(
                work, "fastembed behind FastAPI", *rates, "requests/s", True, str(loads[0])
            )
