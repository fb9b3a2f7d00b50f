import pytest

from wordkiln.words.formats.reading import read_vectors
from wordkiln.words.spec.importing import ImportParams


@pytest.fixture(scope="session")
def read():
    """Read bytes as a file of vectors, delivered in blocks that split its rows."""

    def read(content, encoding="utf-8", **params):
        blocks = (content[start : start + 4099] for start in range(0, len(content), 4099))
        return read_vectors(blocks, ImportParams(**params), encoding)[1]

    return read
