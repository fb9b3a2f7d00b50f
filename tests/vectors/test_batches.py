"""A long batch of searches, in process and on a server."""

import threading
from contextvars import copy_context

import pytest

from wordkiln.runtime.pacing import PACER
from wordkiln.vectors.exact import ExactSearch
from wordkiln.words import nearest

WORDS = [f"w{row}" if row % 7 else "unheardof" for row in range(203)]


@pytest.fixture
def searching_threads(monkeypatch):
    """As if the model were large."""
    seen, run = set(), ExactSearch.run
    monkeypatch.setattr(nearest, "_NUMBERS_FOR_THREADS", 0)
    monkeypatch.setattr(
        ExactSearch, "run", lambda *args: seen.add(threading.current_thread()) or run(*args)
    )
    return seen


def test_a_batch_on_several_threads_keeps_its_order_and_its_gaps(ours, theirs, searching_threads):
    answers = ours.neighbors_batch(WORDS, missing="null")
    assert threading.current_thread() not in searching_threads
    for word, found in zip(WORDS, answers, strict=True):
        if word in theirs:
            assert dict(found) == pytest.approx(dict(theirs.most_similar(word)), abs=1e-5)
        else:
            assert found is None


def test_a_batch_that_a_server_paces_stays_on_its_thread(ours, searching_threads):
    context = copy_context()
    context.run(PACER.set, lambda seconds: None)
    context.run(ours.neighbors_batch, WORDS, missing="null")
    assert searching_threads == {threading.current_thread()}
