"""Requests about words, for wrk to send to either side."""

from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from benchmarks.servers import Server
from benchmarks.wrk import Load, load

MODEL = "/v1/models/large"


class Questions(NamedTuple):
    """Request paths, relative to a model's URL."""

    lookups: list[str]
    neighbours: list[str]
    analogies: list[str]

    @classmethod
    def about(cls, words: list[str]) -> "Questions":
        order = np.random.default_rng(0).permutation(len(words))
        quoted = [quote(words[at], safe="") for at in order]
        triples = zip(quoted, quoted[1:], quoted[2:], strict=False)
        return cls(
            [f"/vectors?word={word}" for word in quoted],
            [f"/neighbors?word={word}" for word in quoted],
            [f"/analogy?positive={a}&positive={b}&negative={c}" for a, b, c in triples],
        )


class Side(NamedTuple):
    """A server, with the prefix and suffix of its request paths."""

    server: Server
    prefix: str = ""
    suffix: str = ""

    def ask(
        self, paths: list[str], seconds: int, connections: int = 16, *, shedding: bool = False
    ) -> Load:
        whole = [self.prefix + path + self.suffix for path in paths]
        measured = load(self.server.url, whole, seconds, connections, shedding=shedding)
        self.server.client.get(whole[0])  # It waits behind what wrk left unanswered.
        return measured

    def answers(self, paths: list[str]) -> list[list[str]]:
        replies = (self.server.client.get(self.prefix + path + self.suffix) for path in paths)
        results = (reply.raise_for_status().json()["results"] for reply in replies)
        return [[result["word"] for result in found] for found in results]
