"""The parts of a fastText .bin file, in order. All numbers are little-endian.

signature, arguments, dictionary sizes; each word, a NUL and its entry; then two matrices, each
after its shape. The first has a row for each word and then for each n-gram bucket.
"""

from collections.abc import Sequence
from struct import Struct
from typing import NamedTuple

from wordkiln.jit.arrays import Floats

MAGIC = (793712314).to_bytes(4, "little")
VERSIONS = (11, 12)

SIGNATURE = Struct("<4si")  # magic, version
ARGUMENTS = Struct("<12id")
DICTIONARY = Struct("<3i2q")  # entries, words, labels, tokens, pruned buckets
ENTRY = Struct("<qb")  # count, whether it is a label
SHAPE = Struct("<?2q")  # quantised, rows, columns

NOT_PRUNED = -1
MAX_NGRAM = 32
HIERARCHICAL, NEGATIVE_SAMPLING, SOFTMAX, ONE_VS_ALL = LOSSES = range(1, 5)
CBOW, SKIPGRAM, SUPERVISED = 1, 2, 3


class Arguments(NamedTuple):
    dim: int
    window: int = 5
    epochs: int = 5
    min_count: int = 1
    negative: int = 5
    word_ngrams: int = 1
    loss: int = NEGATIVE_SAMPLING
    model: int = SKIPGRAM
    buckets: int = 0
    min_n: int = 0
    max_n: int = 0
    update_rate: int = 100
    sample: float = 1e-4


class Supervised(NamedTuple):
    """The parts of a supervised model's file that only a classifier needs."""

    arguments: Arguments
    entries: Sequence[bytes]
    """Every word, and then every label."""
    label_counts: Sequence[int]
    inputs: Floats
    outputs: Floats
