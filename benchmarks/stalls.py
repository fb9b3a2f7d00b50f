"""What the costliest legal requests do to other clients, and to the server's memory.

One process at its default limits serves 400,000 words by 100 dimensions, and a fastText, a tf-idf,
a language, an index and a classifier model, and one with a million stop words. `costly_requests.py`
has the worst shapes that we know for each query route, and for the admin routes that take or give
much. Each starts at or past the limits on size, and shrinks by a quarter until the server stops
refusing it with 413.

That request is first sent alone, and its reply read to the end; where all of its slices are alike
and leave little behind, the client waits 2 seconds at most. Its memory is the peak of the server's
own resident pages, sampled every 2 ms, above those of the server as it started. Then four clients
send it again and again for a second, and hang up. Meanwhile, another client looks up a word
every 2 ms. Each figure is the run's single worst, and the clients share the server's cores.
"""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from benchmarks import servers
from benchmarks.costly_requests import Shape, longest_job, shapes, short_terms
from benchmarks.harness import Bench, Figure, timed
from benchmarks.jobs import trainer
from benchmarks.large_model import large_model, write_text
from benchmarks.quality import ENGLISH
from wordkiln.service.settings import Settings

_CLIENTS, _CROWD_SECONDS, _PROBE_SECONDS = 4, 1.0, 0.002
_STEADY_SECONDS, _MOST_SECONDS = 2.0, 600.0
_AIM_MS, _AIM_MB = 250, 10 * Settings.model_fields["max_body_bytes"].default / 1e6
# A server that keeps this much of what earlier requests took is replaced by a fresh one.
_KEPT_MB = 100


class Toll(NamedTuple):
    request: str
    megabytes: float
    waited_ms: float
    hanging_up_ms: float


def run(bench: Bench) -> Iterator[Figure]:
    data, words, prose = _publish(bench)
    tolls = list(_measure(data, shapes(words, prose, _queue_longest_job(data))))
    for work, field, aim, unit in [
        ("A lookup's worst wait beside 4 costly clients", "waited_ms", _AIM_MS, "ms"),
        ("A lookup's worst wait while they hang up", "hanging_up_ms", _AIM_MS, "ms"),
        ("Extra memory for one request, at worst", "megabytes", _AIM_MB, "MB"),
    ]:
        ranked = sorted((getattr(toll, field), toll.request) for toll in tolls)
        (worst, request), middle = ranked[-1], ranked[len(ranked) // 2][0]
        note = f"{request}; the median of {len(ranked)} shapes is {middle:.0f} {unit}"
        yield Figure(work, "Our aim", worst, aim, unit, note=note)


def _publish(bench: Bench) -> tuple[Path, list[str], str]:
    """Return the data folder, the words of `large`, and the other models' training text."""
    words, vectors = large_model(bench)
    lines = bench.corpus(ENGLISH).read_text("utf-8").splitlines()[:20_000]
    few, once = lines[:3000], {"epochs": 1}
    pattern = {"tokenizer": "pattern", "token_pattern": r"(?:\w+-?)+\b "}
    tickets = bench.data / "tasks" / "banking77" / "train.csv.xz"
    with trainer(bench) as service:
        train = service.client.train
        train("large", write_text(bench.scratch / "large.vec", words, vectors), "import")
        train("subwords", None, "fasttext", texts=few, params=once, text={"phrases": {}})
        train("terms", None, "tfidf", texts=few)
        train("pattern", None, "tfidf", texts=few[:100], text=pattern)
        stop_words = {"stop_words": short_terms(1_000_000)}
        train("listed", None, "tfidf", texts=few[:100], text=stop_words, alias=None)
        train("language", None, "nnlm", texts=few[:1000], params=once)
        train("index", None, "index", texts=lines)
        train("intents", tickets, "classifier", read={"label_field": "category"})
    return service.data, words, " ".join(few)


def _queue_longest_job(data: Path) -> str:
    with servers.wordkiln(data) as server:
        server.client.put("/v1/admin/files/a.txt", content="a b").raise_for_status()
        queued = server.client.post("/v1/admin/jobs", json=longest_job()).raise_for_status()
        return str(queued.json()["id"])


def _measure(data: Path, costly: Iterator[Shape]) -> Iterator[Toll]:
    lone = []
    with ExitStack() as stack:
        watch = None
        for shape in costly:
            if watch is None or watch.extra_megabytes() > _KEPT_MB:
                stack.close()
                server = stack.enter_context(servers.wordkiln(data))
                watch = stack.enter_context(closing(_Watch(server)))
            lone.append((shape, *watch.largest(shape)))
        assert watch
        for shape, size, toll in lone:
            waited, hanging_up = watch.crowd(shape.request(size))
            toll = toll._replace(waited_ms=max(toll.waited_ms, waited), hanging_up_ms=hanging_up)
            print(toll, flush=True)
            yield toll


class _Watch:
    """One server, and the client that looks words up on it."""

    def __init__(self, server: servers.Server) -> None:
        self._process = server.process
        self._address = ("127.0.0.1", server.client.base_url.port or 80)
        self._lookups = HTTPConnection(*self._address)
        self._look_up()
        self._at_start = self._own_bytes()

    def close(self) -> None:
        self._lookups.close()

    def extra_megabytes(self) -> float:
        return (self._own_bytes() - self._at_start) / 1e6

    def largest(self, shape: Shape) -> tuple[int, Toll]:
        """Return the largest size that is not refused, and the cost of one such request."""
        size, status, waited = shape.most, 413, 0.0
        while status == 413:
            request, sent = shape.request(size), size
            status, wait, megabytes = self._alone(request, shape.steady)
            waited, size = max(waited, wait), size * 3 // 4
            if not size:
                break
        name = f"`{shape.route}`: {shape.name} (size {sent:,}, {status or 'cut short'})"
        return sent, Toll(name, megabytes, waited, 0)

    def _alone(self, request: bytes, steady: bool) -> tuple[int, float, float]:
        """Return the request's status, a lookup's worst wait, and the peak extra memory."""
        self._lookups.close()  # It opens again. The server may have closed it for being idle.
        patience = time.monotonic() + (_STEADY_SECONDS if steady else _MOST_SECONDS)
        with socket.create_connection(self._address) as client, ThreadPoolExecutor() as threads:
            reply, samples = threads.submit(_exchange, client, request), [self.extra_megabytes()]

            def sample() -> None:
                while not reply.done():
                    samples.append(self.extra_megabytes())
                    time.sleep(_PROBE_SECONDS)

            threads.submit(sample)
            try:
                waited = self._worst_wait(lambda: reply.done() or _has_come(patience))
            finally:
                _hang_up(client)
        if (status := reply.result()) not in (200, 202, 404, 413, 422) and (status or not steady):
            raise RuntimeError(f"{request[:60]!r} got the status {status}")
        return status, waited, max(samples)

    def crowd(self, request: bytes) -> tuple[float, float]:
        """Return a lookup's worst wait while the clients send, and then until their work stops."""
        self._lookups.close()
        leaving, lock, clients = False, threading.Lock(), set[socket.socket]()

        def keep_asking() -> None:
            while True:
                with socket.create_connection(self._address) as client:
                    with lock:
                        if leaving:
                            return
                        clients.add(client)
                    _exchange(client, request)
                    with lock:
                        clients.remove(client)

        with ThreadPoolExecutor(_CLIENTS) as threads:
            asking = [threads.submit(keep_asking) for _ in range(_CLIENTS)]
            try:
                waited = self._worst_wait(partial(_has_come, time.monotonic() + _CROWD_SECONDS))
            finally:
                with lock:
                    leaving = True
                    for client in clients:
                        _hang_up(client)
        for each in asking:
            each.result()
        hanging_up, busy = 0.0, True
        while busy:
            before, wait_over = self._cpu_seconds(), partial(_has_come, time.monotonic() + 0.1)
            hanging_up = max(hanging_up, self._worst_wait(wait_over))
            busy = self._cpu_seconds() - before > 0.04
        return waited, hanging_up

    def _worst_wait(self, is_over: Callable[[], bool]) -> float:
        worst = timed(self._look_up)[0]
        while not is_over():
            time.sleep(_PROBE_SECONDS)
            worst = max(worst, timed(self._look_up)[0])
        return worst * 1e3

    def _look_up(self) -> None:
        self._lookups.request("GET", "/v1/models/large/vectors?word=king")
        reply = self._lookups.getresponse()
        if (content := reply.read()) and reply.status != 200:
            raise RuntimeError(f"A lookup was refused: {content!r}")

    def _own_bytes(self) -> int:
        """Return the server's resident bytes, without mapped files such as versions."""
        memory = self._process.memory_info()
        return int(memory.rss - memory.shared)

    def _cpu_seconds(self) -> float:
        return float(sum(self._process.cpu_times()[:2]))


def _has_come(moment: float) -> bool:
    return time.monotonic() >= moment


def _hang_up(client: socket.socket) -> None:
    with suppress(OSError):
        client.shutdown(socket.SHUT_RDWR)


def _exchange(client: socket.socket, request: bytes) -> int:
    """Read the whole reply and return its status, or 0 if there was none."""
    status, buffer = 0, bytearray(2**20)
    with suppress(OSError):  # A refusal may come before the body's end.
        client.sendall(request)
    with suppress(OSError):
        while client.recv_into(buffer):
            status = status or int(buffer[9:12])
    return status
