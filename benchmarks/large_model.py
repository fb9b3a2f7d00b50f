"""A large model of 100 dimensions, for the benchmarks of serving."""

from pathlib import Path

import numpy as np
import orjson
from gensim.models import KeyedVectors

from benchmarks.harness import Bench
from wordkiln.jit.arrays import Floats


def large_model(bench: Bench, size: int = 400_000) -> tuple[list[str], Floats]:
    """Return the 20,000 real GloVe vectors, then synthetic ones that each blend two with noise."""
    path = Bench(bench.data, bench.scratch).corpus("glove-20k-100d.txt")
    real = KeyedVectors.load_word2vec_format(path, no_header=True)
    extra = max(0, (bench.lines or size) - len(real))
    random = np.random.default_rng(0)
    first, second = (real.vectors[random.integers(len(real), size=extra)] for _ in range(2))
    noise = random.standard_normal(first.shape, np.float32) * real.vectors.std()
    blends = (0.7 * first + 0.4 * second + 0.6 * noise).round(5)
    words = [*real.index_to_key, *(f"blend{number}" for number in range(extra))]
    return words, np.concatenate([real.vectors, blends])


def write_arrays(path: Path, words: list[str], vectors: Floats) -> Path:
    """Write the model as an `.npz` file, which is the quickest to import."""
    np.savez(path, words=words, vectors=vectors)
    return path


def write_text(path: Path, words: list[str], vectors: Floats) -> Path:
    """Write the model in word2vec's text format."""
    with path.open("wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        for word, vector in zip(words, vectors, strict=True):
            numbers = orjson.dumps(vector, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
            file.write(b"%b %b\n" % (word.encode(), numbers.replace(b",", b" ")))
    return path
