"""Writing to a live index, against tantivy and against a job with a base in release 0.2.0.

The index has enwiki-17m's paragraphs and default settings, so each of our writes is also embedded.
Each server is one process, on SQLite for us, and syncs its files before it replies. One document's
time is the median, from the request until a search by BM25 has found its new word. Half of the
writes replace a document. wrk sends the 16 writers' requests. tantivy commits either each request,
or together all that are waiting, as we do.

A search is a short query in the default mode over HTTP, and its time is the median. It is taken on
the fresh index, during writes, and after at least 10,000 of them and a pause of five seconds.
"""

import http.client
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import quote, urlsplit

import wordkiln
from benchmarks import servers
from benchmarks.harness import Bench, Figure, alternating, timed
from benchmarks.releases import importing, unpack
from benchmarks.search import short_queries
from benchmarks.search_peers import Tantivy
from benchmarks.wrk import load

_WRITE, _SEARCH = "/v1/admin/models/wiki/documents", "/v1/models/wiki/search?q="
_SECONDS, _SAMPLES, _LEAST_WRITES = 4, 100, 10_000


class _Load:
    def __init__(self, lines: list[str]) -> None:
        self._lines, self._numbers = lines, count()

    def document(self) -> tuple[str, dict[str, str]]:
        """Return a new word, and a document that has it."""
        number = next(self._numbers)
        word = "zq" + "".join(chr(ord("a") + int(digit)) for digit in str(number)) + "x"
        id_ = f"new{number}" if number % 2 else str(number * 7 % (len(self._lines) // 10))
        return word, {"id": id_, "text": f"{self._lines[number * 31 % len(self._lines)]} {word}"}

    def one(self, url: str, write: str, search: str) -> float:
        call, times = _caller(url), []
        for word, document in (self.document() for _ in range(_SAMPLES)):
            began = time.perf_counter()
            call(write, {"documents": [document]})
            if word not in call(search + word, None):
                raise RuntimeError(f"{url} did not find a document that it had taken")
            times.append(1000 * (time.perf_counter() - began))
        return median(times)

    def many(self, url: str, write: str, writers: int = 16) -> float:
        bodies = (json.dumps({"documents": [self.document()[1]]}) for _ in range(2000 * _SECONDS))
        return load(url, [f"{write} {body}" for body in bodies], _SECONDS, writers).per_second


def run(bench: Bench) -> Iterator[Figure]:
    corpus = bench.corpus("enwiki-17m.txt")
    lines = corpus.read_text(encoding="utf-8").splitlines()
    (tenth := bench.scratch / "tenth.txt").write_text("\n".join(lines[::10]), encoding="utf-8")
    writes, queries = _Load(lines), [_SEARCH + quote(text) for text in short_queries(lines)]
    Tantivy(corpus, bench.scratch / "tantivy", bench.threads, with_ids=True)
    data, search = bench.scratch / "data", _SEARCH.replace("q=", "mode=bm25&q=")
    for file, folder in ((corpus, data), (tenth, bench.scratch / "small")):
        with servers.wordkiln(folder, "up") as server:
            _client(server).delete_file(_build(server, file).spec["files"][0])
    fresh = _megabytes(data)

    with servers.wordkiln(data) as ours, servers.tantivy(bench.scratch / "tantivy") as theirs:
        searched = partial(load, ours.url, queries, _SECONDS, 1)
        idle = searched().p50_ms
        with servers.wordkiln(bench.scratch / "small") as small:
            one, peer, tenths = alternating(
                partial(writes.one, ours.url, _WRITE, search),
                partial(writes.one, theirs.url, "/documents", "/search?q="),
                partial(writes.one, small.url, _WRITE, search),
            )
        work = "One document, until it is found"
        yield Figure.of(work, "tantivy", one, peer, "ms")
        yield Figure(work, "A job in 0.2.0", median(one), _by_job(bench, corpus, writes), "ms")
        yield Figure.of(work, "Ourselves, with a tenth of the documents", one, tenths, "ms")

        rates, each, shared = alternating(
            partial(writes.many, ours.url, _WRITE),
            partial(writes.many, theirs.url, "/documents"),
            partial(writes.many, theirs.url, "/documents?shared=1"),
        )
        for name, other in {"a commit each": each, "sharing commits": shared}.items():
            yield Figure.of("16 writers", f"tantivy, {name}", rates, other, "documents/s", True)
        written = sum(rates) * _SECONDS
        with ThreadPoolExecutor(1) as pool:
            for writers in (1, 16):
                writing = pool.submit(writes.many, ours.url, _WRITE, writers)
                during, written = searched().p50_ms, written + writing.result() * _SECONDS
                work = f"A search, while {writers} {'writes' if writers == 1 else 'write'} flat out"
                yield Figure(
                    work,
                    "A fresh build",
                    during,
                    idle,
                    "ms",
                    note=f"{writing.result():,.0f} writes/s",
                )
        while written < _LEAST_WRITES:
            written += writes.many(ours.url, _WRITE) * _SECONDS
        time.sleep(5)
        note = f"{written:,.0f} writes"
        yield Figure(
            "A search, after the writes", "A fresh build", searched().p50_ms, idle, "ms", note=note
        )
    prune = [sys.executable, "-m", "wordkiln", "prune"]
    subprocess.run(prune, env=os.environ | {"WORDKILN_DATA_DIR": str(data)}, check=True)
    yield Figure("The data folder, after `prune`", "A fresh build", _megabytes(data), fresh, "MB")


def _by_job(bench: Bench, corpus: Path, writes: _Load) -> float:
    variables = importing(unpack("0.2.0", bench.scratch))
    with servers.wordkiln(bench.scratch / "old", "up", 1, **variables) as server:
        _build(server, corpus)
        (file := bench.scratch / "one.jsonl").write_text(json.dumps(writes.document()[1]))
        return 1000 * timed(lambda: _build(server, file, base="wiki", read={"id_field": "id"}))[0]


def _build(server: servers.Server, file: Path, **job: Any) -> Any:
    client = _client(server)
    spec = {"model": "wiki", "algorithm": "index", "files": [client.upload(file)["name"]], **job}
    return client.wait(client.submit(spec).id)


def _client(server: servers.Server) -> wordkiln.Client:
    return wordkiln.Client(server.url, servers.ADMIN_KEY)


def _caller(url: str) -> Callable[[str, Any], str]:
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    headers = {"Authorization": f"Bearer {servers.ADMIN_KEY}", "Content-Type": "application/json"}

    def call(path: str, body: Any) -> str:
        connection.request(
            "POST" if body else "GET", path, body and json.dumps(body).encode(), headers
        )
        return connection.getresponse().read().decode()

    return call


def _megabytes(folder: Path) -> float:
    files = (path.stat() for path in folder.rglob("*") if path.is_file())
    return sum({file.st_ino: file.st_size for file in files}.values()) / 1e6
