"""The sources of training pairs: the records' own pairs, or passages split in two."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from wordkiln.jit.arrays import Counts, Ids
from wordkiln.jit.strings import END
from wordkiln.training.contrastive.kernels.passages import gather, sample_pairs

LONGEST_PASSAGE = 200
_BLOCK = 2**20


class Examples(Protocol):
    def __len__(self) -> int: ...

    def pairs(self, chosen: Counts, seed: int) -> Ids:
        """Return the first text of each chosen example, and then the second of each."""


@dataclass(frozen=True)
class Passages:
    """Ranges of a text of word ids. As an example, each gives a span and the rest."""

    ids: Ids
    starts: Counts
    stops: Counts

    @classmethod
    def of_documents(cls, ids: Ids) -> Self:
        blocks = range(0, len(ids), _BLOCK)
        ends = [at + np.flatnonzero(ids[at : at + _BLOCK] == END) for at in blocks]
        bounds = np.concatenate([np.array([-1]), *ends])
        return cls(ids, bounds[:-1] + 1, bounds[1:])

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def lengths(self) -> Counts:
        return self.stops - self.starts

    def where(self, kept: Counts | slice) -> "Passages":
        return Passages(self.ids, self.starts[kept], self.stops[kept])

    def shortened(self) -> "Passages":
        """Return the passages with long ones split into equal parts, and empty ones left out."""
        lengths = self.lengths
        parts = -(-lengths // LONGEST_PASSAGE)
        whole = np.repeat(np.arange(len(self)), parts)
        part = np.arange(len(whole)) - (np.cumsum(parts) - parts)[whole]
        starts, stops = (
            self.starts[whole] + lengths[whole] * edge // parts[whole] for edge in (part, part + 1)
        )
        return Passages(self.ids, starts, stops)

    def texts(self) -> Ids:
        return gather(self.ids, np.array(self.starts), np.array(self.stops))

    def pairs(self, chosen: Counts, seed: int) -> Ids:
        state = np.array([seed], np.uint64)
        return sample_pairs(self.ids, self.starts[chosen], self.stops[chosen], state)


@dataclass(frozen=True)
class Pairs:
    firsts: Passages
    seconds: Passages

    @classmethod
    def of(cls, documents: Passages) -> Self:
        """Pair documents 2i and 2i + 1, and leave out any pair with an empty text."""
        whole = 2 * np.flatnonzero(documents.lengths.reshape(-1, 2).all(axis=1))
        return cls(documents.where(whole), documents.where(whole + 1))

    def __len__(self) -> int:
        return len(self.firsts)

    def pairs(self, chosen: Counts, seed: int) -> Ids:
        """Return the chosen pairs, with a random passage in place of each long text."""
        random = np.random.default_rng(seed)
        sides = self.firsts.where(chosen), self.seconds.where(chosen)
        starts = np.concatenate([side.starts for side in sides])
        lengths = np.concatenate([side.lengths for side in sides])
        kept = np.minimum(lengths, LONGEST_PASSAGE)
        starts += random.integers(lengths - kept + 1)
        return gather(self.firsts.ids, starts, starts + kept)
