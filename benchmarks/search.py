"""The index against bm25s and tantivy: its answers, its builds, its searches and its service.

Quality is nDCG@10 on each set's `text` field, with our defaults. bm25s has its own: the `lucene`
method, its English stop words and Snowball stems, or jieba's words without its Chinese stop words.

The other rows use enwiki-17m's 295,308 paragraphs. A build goes from the text file to a saved index
that holds the text, on two threads where the tool can use them, with stems. Only bm25s drops stop
words, and tantivy keeps positions. A short query is 2 to 4 words in a row from a random paragraph,
and a long one 20 to 30. A phrase is a short query in quotes, for which tantivy finds only exact
matches. A typo is one edit in a short query's word, and tantivy's term for it is fuzzy. A search
runs on one thread and includes tokenising. bm25s gets all 1,000 queries in one call to its Numba
backend and returns row numbers, and tantivy returns addresses and counts no matches; we return ids,
text and matched words. The best of three passes counts. Scores are compared with bm25s's on our own
tokens of Cranfield.

Over HTTP, each side is one uvicorn process, loaded by wrk with 16 connections and the short
queries. The peer adds standardised bm25s scores to standardised NumPy cosines over our own
128-dimensional vectors, with one BLAS thread and with two, and the faster counts.
"""

import random
import shutil
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

import wordkiln
from benchmarks import search_peers as peers
from benchmarks import servers
from benchmarks.harness import Bench, Figure, timed
from benchmarks.matching import with_typos
from benchmarks.search_quality import largest_difference, quality
from benchmarks.wrk import load
from wordkiln.errors import TrainingWarning
from wordkiln.model import Model
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.vectors.copies import under

_QUERIES = 1000
_LENGTHS = {"short": (2, 4), "long": (20, 30)}


def run(bench: Bench) -> Iterator[Figure]:
    warnings.simplefilter("ignore", TrainingWarning)  # Some paragraphs are all stop words.
    yield from quality(bench)
    corpus = bench.corpus("enwiki-17m.txt")
    lines = corpus.read_text(encoding="utf-8").splitlines()
    tenth = bench.scratch / "tenth.txt"
    tenth.write_text("\n".join(lines[::10]), encoding="utf-8")
    queries = {name: _queries(lines, *lengths) for name, lengths in _LENGTHS.items()}
    folders = {name: bench.scratch / name for name in ("words", "hybrid", "bm25s", "tantivy")}

    small = min(_build(bench, tenth, folders["words"], None) for _ in range(3))
    ours = min(_build(bench, corpus, folders["words"], None) for _ in range(2))
    theirs, bm25s = timed(lambda: peers.Bm25s.build(corpus, folders["bm25s"]))
    rust, tantivy = timed(lambda: peers.Tantivy(corpus, folders["tantivy"], bench.threads))
    for peer, seconds in (("bm25s", theirs), ("tantivy", rust)):
        sizes = f"{_megabytes(folders['words'])} MB against {_megabytes(folders[peer])}"
        yield Figure("Index build, BM25 alone", peer, ours, seconds, note=sizes)
    yield _growth("BM25 alone", ours, small)

    words, exact = wordkiln.load(folders["words"]), largest_difference(bench)
    for name, texts in queries.items():
        rates = {
            "bm25s with Numba": _rate(bm25s.search, texts),
            "tantivy": _rate(tantivy.search, texts),
        }
        rate, singly = _rate(words.search_batch, texts), _rate(partial(_one_by_one, words), texts)
        note = f"{singly:,.0f}/s one call at a time; scores within {exact:.0e} of bm25s's"
        for peer, other in rates.items():
            yield Figure(f"BM25 top 10, {name} queries", peer, rate, other, "queries/s", True, note)
    misspelt = [
        typed
        for typed, text in zip(with_typos(queries["short"]), queries["short"], strict=True)
        if typed != text
    ]
    kinds = {"with a typo": misspelt, "phrases": [f'"{text}"' for text in queries["short"]]}
    for name, texts in kinds.items():
        both = _rate(words.search_batch, texts), _rate(partial(tantivy.search, typos=True), texts)
        yield Figure(f"BM25 top 10, {name}", "tantivy", *both, "queries/s", True)

    small = _build(bench, tenth, folders["hybrid"], "learn")
    yield _growth("with learned vectors", _build(bench, corpus, folders["hybrid"], "learn"), small)
    yield _served(bench, folders["hybrid"], folders["bm25s"], queries["short"])


def short_queries(lines: list[str]) -> list[str]:
    return _queries(lines, *_LENGTHS["short"])


def _queries(lines: list[str], fewest: int, most: int) -> list[str]:
    draw, queries = random.Random(0), list[str]()
    while len(queries) < _QUERIES:
        words, length = draw.choice(lines).split(), draw.randint(fewest, most)
        if len(words) >= length:
            start = draw.randint(0, len(words) - length)
            queries.append(" ".join(words[start : start + length]))
    return queries


def _build(bench: Bench, file: Path, folder: Path, vectors: str | None) -> float:
    shutil.rmtree(folder, ignore_errors=True)
    params = {"vectors": vectors, "threads": bench.threads}
    train = partial(wordkiln.train, algorithm="index", files=file, params=params, progress=False)
    return timed(lambda: train().save(folder))[0]


def _growth(work: str, whole: float, tenth: float) -> Figure:
    note = f"{whole / tenth:.1f}× the time for ten times the documents"
    return Figure(f"Index build, {work}", "a tenth of it, ten times", whole, 10 * tenth, note=note)


def _megabytes(folder: Path) -> int:
    return round(sum(file.stat().st_size for file in folder.iterdir()) / 1e6)


def _one_by_one(model: Model, queries: list[str]) -> None:
    for query in queries:
        model.search(query)


def _rate(search: Callable[[list[str]], Any], queries: list[str]) -> float:
    search(queries[:10])
    return len(queries) / min(timed(lambda: search(queries))[0] for _ in range(3))


def _served(bench: Bench, folder: Path, peer_folder: Path, queries: list[str]) -> Figure:
    model, seconds = wordkiln.load(folder), 1 if bench.lines else 5
    arrays = model._version.arrays
    words = Vocabulary(under(model._version.arrays, "model_")).words()
    np.save(peer_folder / "documents.npy", _document_vectors(model))
    np.savez(peer_folder / "table.npz", words=words, vectors=arrays["model_vectors"])
    paths, theirs = [f"/search?q={quote(query)}" for query in queries], []
    for threads in (1, bench.threads):
        with servers.bm25s(peer_folder, threads) as peer:
            peer.client.get(paths[0]).raise_for_status()
            theirs.append(load(peer.url, paths, seconds))
    data = bench.scratch / "data"
    with (
        servers.wordkiln(data, "up") as server,
        wordkiln.Client(server.url, servers.ADMIN_KEY) as client,
    ):
        client.push("wiki", folder)
        client.model("wiki").search(queries[0])
        ours = load(server.url, [f"/v1/models/wiki{path}" for path in paths], seconds)
    peer_name, note = "bm25s and NumPy behind FastAPI", f"{ours}, against {max(theirs)}"
    rates = ours.per_second, max(theirs).per_second
    return Figure("Hybrid search over HTTP", peer_name, *rates, "requests/s", True, note)


def _document_vectors(model: Model) -> Any:
    arrays = model._version.arrays
    return arrays["passage_vectors"][arrays["passages"][:-1]]
