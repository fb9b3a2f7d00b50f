"""The phrases that a version has learned, and joining them in new text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from typing import Self, overload

from wordkiln.jit.arrays import Array, Arrays, Bytes, Counts
from wordkiln.text.kernels.rewriting import join_tokens
from wordkiln.text.results import Phrase
from wordkiln.text.streams import Spans, as_stream
from wordkiln.text.tables import Interner, StringTable

JOINER = "_"


@dataclass(frozen=True)
class PhrasePass:
    """The pairs that one pass joins. Either half may be a phrase of an earlier pass."""

    table: StringTable
    scores: Array
    counts: Counts

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]], scores: Array, counts: Counts) -> Self:
        stream, starts, ends = Spans.of(as_stream(word for pair in pairs for word in pair))
        table = Interner.of(Spans(stream, starts[::2].copy(), ends[1::2].copy())).finish()
        return cls(table, scores, counts)

    def pairs(self) -> list[tuple[str, str]]:
        halves = self.table.strings()
        return list(zip(halves[::2], halves[1::2], strict=True))


class Phrases(Sequence[Phrase]):
    """The learned phrases, each listed once, by falling score."""

    def __init__(self, passes: Sequence[PhrasePass] = ()) -> None:
        self.passes = tuple(passes)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        names = takewhile(lambda name: f"{name}_scores" in arrays, _names())
        return cls(
            [
                PhrasePass(
                    StringTable.from_arrays(name, arrays),
                    arrays[f"{name}_scores"],
                    arrays[f"{name}_counts"],
                )
                for name in names
            ]
        )

    def arrays(self) -> dict[str, Array]:
        arrays: dict[str, Array] = {}
        for found, name in zip(self.passes, _names(), strict=False):
            arrays |= found.table.arrays(name)
            arrays |= {f"{name}_scores": found.scores, f"{name}_counts": found.counts}
        return arrays

    def join(self, stream: Bytes) -> None:
        for found in self.passes:
            join_tokens(stream, found.table.parts)

    def __len__(self) -> int:
        return len(self._listed)

    @overload
    def __getitem__(self, index: int) -> Phrase: ...
    @overload
    def __getitem__(self, index: slice) -> list[Phrase]: ...
    def __getitem__(self, index: int | slice) -> Phrase | list[Phrase]:
        return self._listed[index]

    @cached_property
    def _listed(self) -> list[Phrase]:
        phrases: dict[str, Phrase] = {}
        for found in self.passes:
            names = map(JOINER.join, found.pairs())
            for phrase in map(Phrase, names, found.scores.tolist(), found.counts.tolist()):
                phrases.setdefault(phrase.phrase, phrase)
        return sorted(phrases.values(), key=lambda phrase: (-phrase.score, phrase.phrase))


def _names() -> Iterator[str]:
    return (f"phrases_{number}" for number in count(1))
