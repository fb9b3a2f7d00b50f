"""The speed of all-MiniLM-L6-v2 as an `encoder` with its defaults, against fastembed.

Passages are 300 of Cranfield's abstracts, and short texts are Banking77's test messages. Both
sides have both cores. fastembed gets its texts already sorted by length, and the best of five
batch sizes. It runs in float32, and the note has the mean cosine between the two sides' vectors.

Over HTTP, wrk keeps 16 connections busy on the same cores, with one message in each request, as
OpenAI's client sends it. We are one process. fastembed is behind FastAPI in its best of three
ways: one process with one or two threads for each request, or two processes.
"""

import csv
import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import wordkiln
from benchmarks import fastembed_peer, servers
from benchmarks.harness import Bench, Figure, alternating, timed
from benchmarks.wrk import Load, load
from wordkiln import EncoderModel
from wordkiln.jit.arrays import Floats
from wordkiln.vectors.geometry import cosines


def run(bench: Bench) -> Iterator[Figure]:
    model = wordkiln.encoder(fastembed_peer.NAME)
    peer = fastembed_peer.model(bench.scratch, bench.threads)
    abstracts = bench.task_lines("cranfield", "corpus.jsonl")[:300][: bench.lines]
    _, *rows = csv.reader(bench.task_lines("banking77", "test.csv"))
    messages = [row[0] for row in rows[: bench.lines]]
    passages = [json.loads(line)["text"] for line in abstracts]
    yield _in_process("Encoding passages", model, peer, passages)
    yield _in_process("Encoding short texts", model, peer, messages)
    yield _over_http(bench, model, messages)


def _in_process(work: str, model: EncoderModel, peer: Any, texts: list[str]) -> Figure:
    by_length = sorted(texts, key=len)

    def theirs(size: int) -> Floats:
        return np.array([*peer.embed(by_length, batch_size=size)], np.float32)

    cosine = cosines(model.embed(by_length), theirs(16)).mean()
    size = min(fastembed_peer.BATCH_SIZES, key=lambda size: timed(partial(theirs, size))[0])
    speeds = alternating(
        lambda: len(texts) / timed(lambda: model.embed(texts))[0],
        lambda: len(texts) / timed(lambda: theirs(size))[0],
    )
    note = f"Cosine {cosine:.3f}; its batches have {size}"
    return Figure.of(work, "fastembed", speeds[0], speeds[1], "texts/s", True, note)


def _over_http(bench: Bench, model: EncoderModel, texts: list[str]) -> Figure:
    bodies = ({"model": "minilm", "input": text, "encoding_format": "base64"} for text in texts)
    requests = [f"/v1/embeddings {json.dumps(body)}" for body in bodies]
    files, seconds = fastembed_peer.folder(bench.scratch), 2 if bench.lines else 6

    def measure(server: servers.Server) -> Load:
        return load(server.url, requests, seconds)

    def trial(way: tuple[int, int]) -> float:
        with servers.fastembed(files, *way) as server:
            measure(server)  # A second worker may still be loading.
            return measure(server).per_second

    threads, workers = max([(1, 1), (bench.threads, 1), (1, bench.threads)], key=trial)
    with (
        servers.wordkiln(bench.scratch / "data", "up") as ours,
        servers.fastembed(files, threads, workers) as theirs,
        wordkiln.Client(ours.url, servers.ADMIN_KEY) as client,
    ):
        client.push("minilm", model)
        client.model("minilm").embed(texts[:1])
        loads = alternating(partial(measure, ours), partial(measure, theirs))
    rates = [[each.per_second for each in side] for side in loads]
    work = "`/v1/embeddings` on an encoder, one text a request"
    note = f"{loads[0][-1]}; the peer has {workers} × {threads} threads"
    return Figure.of(work, "fastembed behind FastAPI", rates[0], rates[1], "requests/s", True, note)
