"""Running each kernel once ahead of time, so that no query waits for a compiler."""

import numpy as np

from wordkiln.native.tokenizing import splice
from wordkiln.specs.text import TextSpec
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import as_stream
from wordkiln.vectors.embeddings import Embeddings, store_dense
from wordkiln.vectors.nearest import answer, plan_analogies
from wordkiln.vectors.sparse import SparseModel
from wordkiln.vectors.spelling import close_spellings
from wordkiln.vectors.vocabulary import Vocabulary


def warm_kernels() -> None:
    """The kernels that every dense version uses."""
    vocabulary, vectors = Vocabulary.build(["a", "b"]), np.eye(2, dtype=np.float32)
    pipeline = TextPipeline(TextSpec())
    embeddings = Embeddings(pipeline, store_dense(vocabulary, vectors, pipeline, None))
    answer(embeddings, plan_analogies(embeddings, ["a"], 1, method="add"))
    answer(embeddings, plan_analogies(embeddings, ["a"], 1, method="mul"))
    close_spellings(vocabulary, "ab")
    embeddings.embed("a b")
    splice(pipeline.stream("a"), as_stream([]))  # for Chinese, without loading its dictionary


def warm_version(content: Embeddings | SparseModel) -> None:
    """What only some versions use: phrases, stop words, subwords, a dictionary of Chinese."""
    vocabulary = content.vocabulary
    words = [vocabulary.word(row)[:100] for row in range(min(20, len(vocabulary)))]
    text = " ".join([*words, "unheardof"])
    content.pipeline.phrases[:1]
    if isinstance(content, Embeddings):
        content.embed(text)
    else:
        content.transform([text])
