"""The table that contrastive training starts from.

LSA's vectors know the corpus's topics, but they are so short for rare words that a text's most
telling words hardly count. So their lengths are evened out, though not all the way.
"""

from collections.abc import Sequence

import numpy as np
import regex

from wordkiln.arrays import Array, Floats
from wordkiln.native.strings import END
from wordkiln.training.context import Monitor
from wordkiln.training.corpus.sharding import Mapper
from wordkiln.training.kernels.pooled import by_word, multiply_sparse, new_places, weigh_texts
from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.texts.decomposition import fold_in, main_axes
from wordkiln.training.texts.examples import Passages
from wordkiln.vectors.geometry import unit_rows

_AXIS_POWER = 0.4
_LENGTH_POWER = 0.4
_ROOT_SHARE = 0.3
_ROOT_LETTERS = 5
_HAN = regex.compile(r"\p{Han}")
_BLOCK = 2**14


def from_corpus(
    passages: Passages,
    weights: Floats,
    words: Sequence[str],
    dim: int,
    seed: int,
    mapper: Mapper,
    monitor: Monitor,
) -> Floats:
    """`words` may be empty, if their spellings should play no part."""
    axes, values = main_axes(passages, weights, dim, seed, monitor)
    # Folding in multiplies each axis by the square of its singular value.
    scales = np.zeros(axes.shape[1], np.float32)
    scales[: len(values)] = values ** (_AXIS_POWER - 2)
    table = fold_in(passages, weights, axes, mapper, monitor)
    del axes
    table *= scales
    _even_out(table, words)
    return table


def from_base(
    passages: Passages, weights: Floats, base: Floats, seed: int, mapper: Mapper, monitor: Monitor
) -> Floats:
    """A new word starts between the passages that have it and a direction of its own."""
    old, dim = base.shape
    table = new_rows(len(weights), dim)
    table[:old, :dim] = base
    if old < len(table):
        new, around = table[old:, :dim], fold_in(passages, weights, table, mapper, monitor)
        new[...] = np.random.default_rng(seed).standard_normal(new.shape, np.float32)
        new[...] = unit_rows(unit_rows(new) + unit_rows(around[old:, :dim]))
        new *= np.median(_lengths(base)) or 1
    return table


def _even_out(table: Floats, words: Sequence[str]) -> None:
    """Also move each word toward its roots. A root's vector is that of all its words together."""
    numbers: dict[str, int] = {}
    ids = []
    for word in words:
        ids += [numbers.setdefault(root, len(numbers)) for root in _roots(word)]
        ids.append(END)
    places = new_places(len(numbers))
    members = weigh_texts(np.array(ids, np.int32), np.ones(len(numbers), np.float32), places)
    members.values[...] = 1
    roots = new_rows(len(numbers), table.shape[1])
    # Roots were numbered as they came, which is also the order of `by_word`.
    multiply_sparse(roots, by_word(members, places)[1], table)
    for rows in (table, roots):
        lengths = _lengths(rows)
        rows *= np.where(lengths > 0, lengths, 1)[:, None] ** np.float32(_LENGTH_POWER - 1)

    sizes = np.diff(members.starts)
    members.values[...] = _ROOT_SHARE / np.repeat(sizes, sizes)
    means = new_rows(min(_BLOCK, len(words)), table.shape[1])
    for at in range(0, len(words), _BLOCK):
        block = table[at : at + _BLOCK]
        multiply_sparse(means, members._replace(starts=members.starts[at : at + _BLOCK + 1]), roots)
        block *= np.where(sizes[at : at + _BLOCK], 1 - _ROOT_SHARE, 1).astype(np.float32)[:, None]
        block += means[: len(block)]


def _roots(word: str) -> list[str]:
    """A word's Chinese characters, or its first letters. Numbers and ids have no root."""
    if not word.isascii() and (characters := _HAN.findall(word)):
        return characters
    return [word[:_ROOT_LETTERS]] if word.replace("'", "").isalpha() else []


def _lengths(rows: Floats) -> Array:
    lengths: Array = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return lengths
