"""Running each kernel once ahead of time, so that no query waits for a compiler."""

import numpy as np

from wordkiln.specs.text import TextSpec
from wordkiln.text.pipeline import TextPipeline
from wordkiln.vectors.candidates import Candidates
from wordkiln.vectors.embeddings import Embeddings, store_dense
from wordkiln.vectors.nearest import answer, plan_analogies
from wordkiln.vectors.spelling import close_spellings
from wordkiln.vectors.vocabulary import Vocabulary


def warm_kernels() -> None:
    """The kernels that every dense version uses."""
    vocabulary, vectors = Vocabulary.build(["a", "b"]), np.eye(2, dtype=np.float32)
    pipeline = TextPipeline(TextSpec())
    embeddings = Embeddings(pipeline, store_dense(vocabulary, vectors, pipeline, None))
    answer(embeddings, plan_analogies(embeddings, ["a"], 1, method="add"))
    answer(embeddings, plan_analogies(embeddings, ["a"], 1, method="mul"))
    Candidates(embeddings, ["b"]).answer(plan_analogies(embeddings, ["a"], 1))
    close_spellings(vocabulary, "ab")
    embeddings.embed("a 中文")  # Reading the Chinese dictionary would hold every query up.
