"""Mapping a classifier's tokens back to words that a reader would recognise."""

from itertools import groupby

import numpy as np
import regex

from wordkiln.classify.results import WordWeight
from wordkiln.core.specs.text import TextSpec
from wordkiln.jit.arrays import Array
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import as_tokens

WORDS_SHOWN = 5

_HAN = regex.compile(r"\p{Han}")
_SEGMENTER = TextPipeline(TextSpec(unicode_form="none"))


def shown_words(pipeline: TextPipeline, block: str, weights: Array) -> tuple[list[str], Array]:
    """Return one text's tokens before stemming, with Chinese characters joined into words.

    `weights` has a row for each token, and a word gets the sum of its tokens'.
    """
    tokens = as_tokens(pipeline.words(block))[:-1]
    if pipeline.spec.tokenizer != "fine" or not tokens:
        return tokens, weights
    words: list[str] = []
    sizes: list[int] = []
    for is_han, group in groupby(tokens, lambda token: bool(_HAN.fullmatch(token))):
        run = list(group)
        joined = _SEGMENTER.tokenize("".join(run)) if is_han else []
        is_whole = sum(map(len, joined)) == len(run)
        words += joined if is_whole else run
        sizes += map(len, joined) if is_whole else [1] * len(run)
    return words, np.add.reduceat(weights, np.cumsum([0, *sizes[:-1]]))


def words_of(pipeline: TextPipeline, block: str) -> list[str]:
    """Return one text's words, as `shown_words` gives them."""
    size = len(as_tokens(pipeline.words(block))) - 1
    return shown_words(pipeline, block, np.zeros((size, 1)))[0]


def strongest_words(words: list[str], weights: Array) -> list[list[WordWeight]]:
    """Return, for each column of `weights`, the words that add the most over all of their rows."""
    numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
    distinct, sums = list(numbers), np.zeros((len(numbers), weights.shape[1]))
    np.add.at(sums, np.array([numbers[word] for word in words], np.int64), weights)
    return [
        [
            WordWeight(distinct[at], float(column[at]))
            for at in np.argsort(-column, kind="stable")[:WORDS_SHOWN]
            if column[at] > 0
        ]
        for column in sums.T
    ]
