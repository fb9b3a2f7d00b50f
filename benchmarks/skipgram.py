"""Skip-gram against gensim in its `corpus_file` mode, with the same settings: 5 epochs, window 5, 5
negatives, sample 1e-3, `min_count` 5, a learning rate of 0.025.

Both sides make the same updates, but ours shares negative samples among the windows of three
neighbouring words, and gensim draws anew for each pair. The accuracy beside each row, a mean over
three seeds, shows what that costs. On a CPU with AVX-512, one more row compiles our side for AVX2
alone. The preset `best` is compared with the same runs of gensim. Its settings were chosen on the
analogies that have a word beyond the 30,000 most frequent, which no score here counts.

The machine's limit is the rate of float32 multiply-adds in registers alone, on all threads. Ours
counts those that skip-gram's objective requires, 3 × dim × 6 for each pair of words, over the whole
job.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.gensim_peer import Entry, against_gensim
from benchmarks.harness import Bench, Figure, Trial, timed
from benchmarks.jobs import trainer
from wordkiln import load
from wordkiln.jit.arrays import Floats
from wordkiln.jit.decorators import kernel
from wordkiln.jit.simd import LANES, fma, registers, splat, store
from wordkiln.jit.simd import load as load_vector

SKIPGRAM = "Skip-gram, negative sampling"
_AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2"}
_SUMS, _TURNS = 12, 50_000_000


def run(bench: Bench) -> Iterator[Figure | Trial]:
    with trainer(bench) as service, trainer(bench, **_AVX2) as narrow:
        best = Entry("word2vec, preset `best`", service, {"preset": "best"})
        entries = [best, Entry(SKIPGRAM, service, {})]
        if LANES > 8:
            entries.append(Entry(f"{SKIPGRAM}, AVX2 only", narrow, {}))
        rows = list(against_gensim(bench, entries))
        pairs = load(service.folder).info()["metrics"]["examples"]
    yield from sorted(rows, key=lambda row: row.work)
    seconds = next(row.seconds for row in rows if isinstance(row, Trial) and row.work == SKIPGRAM)
    rate, limit = pairs * 3 * 100 * 6 / seconds / 1e9, _limit(bench.threads) / 1e9
    yield Figure("Skip-gram's multiply-adds", "the machine's limit", rate, limit, "G/s", True)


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
