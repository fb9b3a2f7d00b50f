"""Held-out perplexity of the network as it is served, and of a bigram model on the same split."""

import math
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from wordkiln.core.context import Monitor, Progress
from wordkiln.runtime.sharding import Threads
from wordkiln.words.language_model import Network
from wordkiln.words.train.nnlm.bigrams import BigramModel
from wordkiln.words.train.nnlm.examples import Examples, Split

_STAGE = "measuring perplexity"
_SCORES_PER_BLOCK = 2**23
_WORDS_PER_BLOCK = 2**22


def measure(network: Network, split: Split, threads: int, monitor: Monitor) -> dict[str, Any]:
    """Return the network's and the bigram's perplexities, which are None if no word is held out."""
    examples = split.held_out(network.window)
    count = len(examples.targets)
    if not count:
        return {"held_out_words": 0, "perplexity": None, "bigram_perplexity": None}
    monitor.report(Progress(_STAGE, 0))
    baseline = _bigram_loss(split, examples, len(network.vectors))
    return {
        "held_out_words": count,
        "perplexity": math.exp(
            min(_network_loss(network, examples, threads, monitor) / count, 700)
        ),
        "bigram_perplexity": math.exp(baseline / count),
    }


def _bigram_loss(split: Split, examples: Examples, size: int) -> float:
    length = len(split.ids)
    blocks = (
        split.training(np.arange(at, min(at + _WORDS_PER_BLOCK, length)), 1)
        for at in range(0, length, _WORDS_PER_BLOCK)
    )
    return float(-np.log(BigramModel(blocks, size).probabilities(examples)).sum())


def _network_loss(network: Network, examples: Examples, threads: int, monitor: Monitor) -> float:
    step = max(
        1, _SCORES_PER_BLOCK // (len(network.vectors) + network.window * network.boundary.size)
    )
    starts, loss = range(0, len(examples.targets), step), 0.0
    blocks = (Examples._make(part[at : at + step] for part in examples) for at in starts)
    with threadpool_limits(1):
        for done, part in enumerate(Threads(threads)(partial(_block_loss, network), blocks), 1):
            loss += part
            monitor.report(Progress(_STAGE, done / len(starts)))
    return loss


def _block_loss(network: Network, block: Examples) -> float:
    logs = network.log_probabilities(block.windows)
    return -float(logs[np.arange(len(logs)), block.targets].sum(dtype=np.float64))
