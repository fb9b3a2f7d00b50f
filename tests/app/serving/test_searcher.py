"""How waiting requests are shared among passes."""

import asyncio
import threading
from contextlib import closing

import pytest

from app.serving import searcher as module
from app.serving.searcher import Searcher
from wordkiln.errors import Overloaded


class Gate:
    """A model whose passes wait until it is opened, and which records their sizes."""

    def __init__(self):
        self.entered, self.opened, self.sizes = threading.Semaphore(0), threading.Event(), []

    def search(self, searches):
        self.sizes.append(len(searches))
        self.entered.release()
        assert self.opened.wait(30)
        return [-number for number in searches]

    def occupy(self, searcher):
        future = searcher.search(self, [0])
        assert self.entered.acquire(timeout=30)
        return future


@pytest.mark.parametrize("threads", [1, 2])
def test_waiting_requests_share_one_pass_for_each_thread(threads):
    async def run():
        with closing(Searcher(threads)) as searcher:
            first = [gate.occupy(searcher) for _ in range(threads)]
            waiting = [searcher.search(gate, [number]) for number in range(20)]
            gate.opened.set()
            return (await asyncio.gather(*first, *waiting))[threads:]

    gate = Gate()
    assert asyncio.run(run()) == [[-number] for number in range(20)]
    assert gate.sizes[:threads] == [1] * threads
    assert 20 / threads <= max(gate.sizes) <= 22 / threads


def test_requests_are_shed_while_the_queue_waits_too_long(monkeypatch):
    async def run():
        with closing(Searcher()) as searcher:
            accepted = [gate.occupy(searcher), searcher.search(gate, [1])]
            with pytest.raises(Overloaded):
                searcher.search(gate, [2])
            gate.opened.set()
            return [*await asyncio.gather(*accepted), await searcher.search(gate, [3])]

    gate = Gate()
    monkeypatch.setattr(module, "MAX_WAIT_SECONDS", 0)
    assert asyncio.run(run()) == [[0], [-1], [-3]]
