"""Skip-gram against gensim in its `corpus_file` mode, with the same settings: 5 epochs, window 5,
5 negatives, sample 1e-3, `min_count` 5, a learning rate of 0.025.

The machine's limit is the rate of float32 multiply-adds in registers alone, on all threads. Ours
counts those that skip-gram's objective asks for, 3 × dim × 6 for each pair of words, over the whole
job. On a CPU with AVX-512, one more row compiles our side for AVX2 alone.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from tempfile import mkdtemp
from typing import Any

import numpy as np

from benchmarks.gensim_peer import train_gensim
from benchmarks.harness import Bench, Figure, Trial, timed
from benchmarks.jobs import trainer
from wordkiln import load
from wordkiln.arrays import Floats
from wordkiln.native.jit import kernel
from wordkiln.native.simd import LANES, fma, registers, splat, store
from wordkiln.native.simd import load as load_vector

SKIPGRAM = "Skip-gram, negative sampling"
_WORKS: dict[str, dict[str, Any]] = {
    f"{SKIPGRAM}, dim 300": {"dim": 300},
    "Skip-gram, hierarchical": {"loss": "hierarchical"},
}
_AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2"}
_SUMS, _TURNS = 12, 50_000_000


def run(bench: Bench) -> Iterator[Figure | Trial]:
    skipgram = train_gensim(bench)
    with trainer(bench) as service:
        ours = service.trial(SKIPGRAM, "word2vec")
        pairs = load(service.folder).info()["metrics"]["examples"]
        yield from (ours, skipgram.against(ours))
        rate, limit = pairs * 3 * 100 * 6 / ours.seconds / 1e9, _limit(bench.threads) / 1e9
        yield Figure("Skip-gram's multiply-adds", "the machine's limit", rate, limit, "G/s", True)
        for work, params in _WORKS.items():
            ours = service.trial(work, "word2vec", **params)
            yield from (ours, train_gensim(bench, **params).against(ours))
    if LANES > 8:
        with trainer(bench, **_AVX2) as service:
            yield skipgram.against(service.trial(f"{SKIPGRAM}, AVX2 only", "word2vec"))
    with trainer(bench, WORDKILN_CACHE_DIR=mkdtemp(dir=bench.scratch)) as service:
        cold, warm = (service.run(service.sample(), "word2vec") for _ in range(2))
        yield Figure("A tiny job that must first compile", "the same, compiled", cold, warm)


def _limit(threads: int) -> float:
    spaces = np.ones((threads, _SUMS * LANES), np.float32)
    with ThreadPoolExecutor(threads) as pool:
        seconds = min(timed(lambda: list(pool.map(_multiply_add, spaces)))[0] for _ in range(4))
    return threads * _TURNS * _SUMS * LANES / seconds


@kernel
def _multiply_add(space: Floats) -> None:
    sums, half = registers(_SUMS, splat(0.0)), splat(0.5)
    for k in range(_SUMS):
        sums[k] = load_vector(space, k * LANES)
    for _ in range(_TURNS):
        for k in range(_SUMS):
            sums[k] = fma(sums[k], half, half)
    for k in range(_SUMS):
        store(space, k * LANES, sums[k])
