import pytest

import wordkiln
from tests.cli.conftest import cli, run  # noqa: F401
from tests.encoders.pretrained import tiny
from tests.harness.admin import ADMIN_KEY

PROMPTS = {"query": "query : ", "document": "passage : "}


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A tiny encoder's folder, which states its prompts."""
    settings = {"config_sentence_transformers.json": {"prompts": PROMPTS}}
    return tiny.write(tmp_path_factory.mktemp("encoders") / "tiny", settings)


@pytest.fixture(scope="session")
def encoder(folder):
    return wordkiln.encoder(folder, precision="float32")


@pytest.fixture(scope="module")
def client(service):
    with wordkiln.Client(service.url, ADMIN_KEY) as client:
        yield client
