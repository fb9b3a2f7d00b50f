import pytest

from tests.encoders.pretrained import tiny
from wordkiln.encoders.pretrained.encoder import open_encoder
from wordkiln.encoders.pretrained.prepare import prepare


@pytest.fixture
def load(tmp_path_factory):
    """Return a function that writes a tiny encoder with some files changed, and loads it."""

    def load(changes=None, precision="float32", **overrides):
        folder = tiny.write(tmp_path_factory.mktemp("encoder"), changes)
        return open_encoder(prepare(folder, precision, **overrides))

    return load
