import pytest

import wordkiln
from tests.harness.admin import ADMIN_KEY

VECTORS = """\
king 1 1 0 0
queen 1 0 1 0
man 0 1 0 0
woman 0 0 1 0
river 0 0 0 1
lake 0.1 0 0 1
"""


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "vectors.txt"
    path.write_text(VECTORS)
    return wordkiln.load(path)


@pytest.fixture(scope="session")
def terms():
    return wordkiln.train(["the king", "the queen", "and the river"], "tfidf")


@pytest.fixture(scope="session")
def client(service):
    with wordkiln.Client(service.url, ADMIN_KEY) as client:
        yield client


@pytest.fixture(scope="session")
def remote(client, model):
    return client.model(client.push("library", model).ref)
