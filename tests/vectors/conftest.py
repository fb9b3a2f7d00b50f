import numpy as np
import pytest

from tests.app.queries.models import vector_file
from wordkiln.model import Model


@pytest.fixture(scope="session")
def imported(build_model):
    """A model of `{word: vector}`."""
    return lambda vectors, **job: Model(build_model(vector_file(vectors), "import", **job))


@pytest.fixture(scope="session")
def theirs():
    """Clustered vectors of unequal lengths, in gensim."""
    from gensim.models import KeyedVectors

    random = np.random.default_rng(0)
    vectors = random.normal(size=(40, 50))[random.integers(40, size=3000)]
    vectors = (vectors + random.normal(size=vectors.shape)) * random.uniform(0.1, 5, (3000, 1))
    keyed = KeyedVectors(50)
    keyed.add_vectors([f"w{row}" for row in range(3000)], vectors.astype(np.float32))
    return keyed


@pytest.fixture(scope="session")
def by_word(theirs):
    return dict(zip(theirs.index_to_key, theirs.vectors, strict=True))


@pytest.fixture(scope="session")
def ours(imported, by_word):
    return imported(by_word)
