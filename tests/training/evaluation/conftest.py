import pytest

from wordkiln.words.formats.text import write_glove
from wordkiln.words.formats.vector_file import VectorFile


@pytest.fixture(scope="session")
def version_of(build_model):
    """A version that has exactly these words and vectors."""

    def build(words, vectors, **fields):
        content = b"".join(write_glove(VectorFile(words, vectors.astype("f4"))))
        return build_model(content, "import", **fields)

    return build
