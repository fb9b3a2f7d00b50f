"""From a corpus to a file of training records, in an order that suits the cache.

A stripe's words fit in the cache. Its records are shuffled and then grouped by their column's
stripe, so each chunk of the file is a random sample of X that touches few words. Two threads
therefore seldom want the same word at once.
"""

import math
from tempfile import SpooledTemporaryFile

import numpy as np

from wordkiln.core.context import JobContext, Progress
from wordkiln.jit.arrays import Array, Counts
from wordkiln.runtime.sharding import Threads
from wordkiln.storage.mapping import map_file
from wordkiln.training.embeddings.start import Start
from wordkiln.training.kernels.rows import row_bytes
from wordkiln.words.spec.glove import GloveParams
from wordkiln.words.train.glove.counting import Counter, Runs
from wordkiln.words.train.kernels.cooccurrence import ENTRY_BYTES, ONE, group
from wordkiln.words.train.kernels.glove import RECORD, ROWS_PER_WORD

_STRIPE_BYTES = 2**19
_FEWEST_STRIPE_WORDS = 64


def write_records(params: GloveParams, start: Start, context: JobContext) -> Array:
    """Write the records. Half of `memory_mb` is for running tasks, and half for unspilled runs."""
    ids, size, half = start.corpus.ids, len(start.corpus.words), params.memory_mb * 2**19
    stripe_words = _STRIPE_BYTES // (ROWS_PER_WORD * row_bytes(params.dim))
    stripes = math.ceil(size / max(stripe_words, _FEWEST_STRIPE_WORDS))
    counter = Counter(params.window, size, stripes, half // (start.threads + 2) // ENTRY_BYTES)
    path = context.scratch / "records"
    with SpooledTemporaryFile(half, dir=str(context.scratch)) as spill, path.open("wb") as file:
        runs, shards = Runs(counter, spill), len(counter.shard_starts(len(ids)))
        for done, run in enumerate(start.mapper(counter.count, counter.shards(ids)), 1):
            runs.append(run)
            context.monitor.report(Progress("co-occurrences", done / shards))

        def arrange(stripe: int) -> Array:
            return _records(_shuffled(runs.stripe(stripe), stripes, [params.seed, stripe]), params)

        for done, records in enumerate(Threads(start.threads)(arrange, range(stripes)), 1):
            file.write(records.data)
            context.monitor.report(Progress("shuffling", done / stripes))
    return map_file(path).view(RECORD)


def _shuffled(entries: Counts, stripes: int, seed: list[int]) -> Counts:
    order = np.random.default_rng(seed).permutation(len(entries))
    _, places = group(entries[:, 0].astype(np.int32)[order] % np.int32(stripes), stripes)
    return entries.take(order[places], axis=0)


def _records(entries: Counts, params: GloveParams) -> Array:
    x = entries[:, 1].astype(np.float32) / ONE
    records = np.empty(len(entries), RECORD)
    records["row"], records["column"] = entries[:, 0] >> 32, entries[:, 0] & 0xFFFFFFFF
    records["target"] = np.log(x)
    records["weight"] = (np.minimum(x, params.x_max) / params.x_max) ** params.alpha
    return records
