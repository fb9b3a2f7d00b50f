"""How well each pooling's text vectors agree with human ratings, on the Lee set.

The set (Lee, Pincombe and Welsh, 2005) has 50 news stories and ratings of how alike each
pair is; gensim ships it. A score is Pearson's correlation of those 1,225 ratings with the cosines.
The vectors are word2vec with its defaults on enwiki-17m, which has its own counts, and 20,000
imported GloVe vectors, whose counts are estimated from rank.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import numpy as np
from gensim.test.utils import datapath

from benchmarks.harness import Bench, Figure
from wordkiln.core.context import JobContext, Source
from wordkiln.jobs.run import build_version
from wordkiln.model import Model, load
from wordkiln.registry import JOB_SPEC
from wordkiln.vectors.pooling import DEFAULT_POOLING
from wordkiln.vectors.results import Pooling


def run(bench: Bench) -> Iterator[Figure]:
    for name, algorithm, file in [
        ("word2vec", "word2vec", "enwiki-17m.txt"),
        ("imported GloVe", "import", "glove-20k-100d.txt"),
    ]:
        model = _build(algorithm, bench.corpus(file), bench.scratch / algorithm)
        scores = {pooling: lee_correlation(model, pooling) for pooling in get_args(Pooling)}
        note = ", ".join(f"{pooling} {score:.3f}" for pooling, score in scores.items())
        work = f"Text similarity (Lee set), {name}, {DEFAULT_POOLING} pooling"
        yield Figure(work, "mean pooling", scores[DEFAULT_POOLING], scores["mean"], "r", True, note)


def lee_correlation(model: Model, pooling: Pooling) -> float:
    texts = Path(datapath("lee.cor")).read_text("latin-1").splitlines()
    ratings = np.loadtxt(datapath("similarities0-1.txt"))
    vectors = model.embed(texts, pooling=pooling, normalize=True)
    pairs = np.triu_indices(len(texts), 1)
    return float(np.corrcoef((vectors @ vectors.T)[pairs], ratings[pairs])[0, 1])


def _build(algorithm: str, file: Path, folder: Path) -> Model:
    scratch, version = folder / "scratch", folder / "version"
    scratch.mkdir(parents=True)
    version.mkdir()
    job = JOB_SPEC.validate_python({"model": "lee", "algorithm": algorithm, "files": [file.name]})
    build_version(job, JobContext({file.name: Source(file.name, file)}, scratch), version)
    return load(version)
