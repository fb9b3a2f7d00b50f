"""A client in a forked process, in a pickle and in a copy."""

import copy
import io
import pickle
import subprocess
import sys

import joblib
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import wordkiln
from tests.app.queries.models import WORDS, publish_vectors
from tests.harness.admin import ADMIN_KEY
from tests.harness.machine import Machine
from tests.harness.processes import DEADLINE
from wordkiln.errors import Unauthorized
from wordkiln.sklearn import TextVectorizer

READ_KEY = "the-read-key"
TEXTS, LABELS = ["king", "queen", "river", "city"], ["royal", "royal", "place", "place"]

FORKING = """
import os, sys, psutil, wordkiln

def ask(number):
    texts = [f"p{number} q{turn}" for turn in range(50)]
    assert [model.tokenize([text])[0] for text in texts] == [text.split() for text in texts]

def ports():
    return [each.laddr.port for each in psutil.Process().net_connections()]

client = wordkiln.Client(*sys.argv[1:], timeout=20)
model = client.model("wiki")
ask(0)
before, children = ports(), []
for number in range(1, 5):
    if not (child := os.fork()):
        if number > 1:
            ask(number)
        client.close()
        sys.exit()
    children.append(child)
ask(5)
assert [os.waitpid(child, 0)[1] for child in children] == [0] * 4
ask(6)
assert ports() == before
"""


@pytest.fixture(scope="module")
def server(build_model, tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("keyed"), read_key=READ_KEY) as machine:
        publish_vectors(build_model, machine.settings, "wiki")
        yield machine.serve()


@pytest.fixture(autouse=True)
def no_key_to_find(monkeypatch, tmp_path):
    monkeypatch.setenv("WORDKILN_DATA_DIR", str(tmp_path))
    for name in ("ADMIN_KEY", "READ_KEY", "URL"):
        monkeypatch.delenv(f"WORDKILN_{name}", raising=False)


@pytest.fixture
def client(server):
    with wordkiln.Client(server.url, ADMIN_KEY) as client:
        yield client


@pytest.fixture
def pipeline(client):
    return make_pipeline(TextVectorizer(model=client.model("wiki")), LogisticRegression())


def test_forked_processes_get_their_own_answers_and_leave_the_parents_socket(server):
    arguments = [sys.executable, "-c", FORKING, server.url, READ_KEY]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=DEADLINE)
    assert done.returncode == 0, done.stderr


def test_no_pickle_holds_the_key(client, pipeline):
    remote = client.model("wiki")
    joblib.dump(pipeline.fit(TEXTS, LABELS), file := io.BytesIO())
    held = [client, remote, remote.pin(), remote.embed, copy.deepcopy(client), client.jobs()]
    assert ADMIN_KEY.encode() not in file.getvalue() + pickle.dumps(held)


def test_an_unpickled_model_finds_its_key_as_a_new_client_would(client, monkeypatch, tmp_path):
    saved = pickle.dumps(client.model("wiki"))
    with pytest.raises(Unauthorized, match=r"a pickle holds no key.*WORDKILN_READ_KEY"):
        pickle.loads(saved).vector("king")
    monkeypatch.setenv("WORDKILN_READ_KEY", READ_KEY)
    assert pickle.loads(saved).vector("king").tolist() == WORDS["king"]
    (tmp_path / "admin.key").write_text(ADMIN_KEY)
    assert pickle.loads(pickle.dumps(client)).files() == []


def test_copies_keep_the_key_and_close_apart(client, pipeline):
    with copy.deepcopy(client) as other:
        assert other.files() == []
    assert client.files() == []
    assert copy.copy(client.model("wiki")).dim == 4
    assert list(copy.deepcopy(clone(pipeline).fit(TEXTS, LABELS)).predict(TEXTS)) == LABELS
    assert cross_val_score(pipeline, TEXTS, LABELS, cv=2).tolist() == [1, 1]
