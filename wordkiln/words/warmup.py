"""Running each kernel once ahead of time, so that no query waits for a compiler."""

from functools import cache

import numpy as np

from wordkiln.core.specs.text import TextSpec
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.vectors.embeddings import Embeddings, store_dense
from wordkiln.words.candidates import Candidates
from wordkiln.words.nearest import answer, plan_analogies
from wordkiln.words.spelling import close_spellings


@cache
def warm_kernels() -> None:
    """Run the kernels that every version of word vectors uses."""
    vocabulary, vectors = Vocabulary.build(["a", "b"]), np.eye(2, dtype=np.float32)
    pipeline = TextPipeline(TextSpec())
    embeddings = Embeddings(pipeline, store_dense(vocabulary, vectors, pipeline, None))
    answer(embeddings, plan_analogies(embeddings, ["a"], 1, method="add"))
    answer(embeddings, plan_analogies(embeddings, ["a"], 1, method="mul"))
    Candidates(embeddings, ["b"]).answer(plan_analogies(embeddings, ["a"], 1))
    close_spellings(vocabulary, "ab")
    embeddings.embed("a 中文")  # Reading the Chinese dictionary would hold every query up.
