"""Presets: settings chosen from the size of the corpus, for whatever a job leaves unset.

A small corpus gains from many more passes than a large one, so a preset reads about a set number
of words, within bounds on the epochs. Wide vectors and CBOW pay off only with enough text.
Settings that learn fast from nothing overwrite what a base knows, so fine-tuning has its own.
"""

from typing import Any, Literal, NamedTuple

Preset = Literal["fast", "balanced", "best"]
Settings = dict[str, Any]

_LARGE_WORDS = 3_000_000


class Recipe(NamedTuple):
    millions_read: int
    fewest_epochs: int
    most_epochs: int
    always: Settings
    if_large: Settings
    most_epochs_with_base: int

    def settings(self, words: int, moves_base: bool = False) -> Settings:
        epochs = round(self.millions_read * 1e6 / words)
        epochs = min(max(epochs, self.fewest_epochs), self.most_epochs)
        if moves_base:
            return {"epochs": min(epochs, self.most_epochs_with_base)} | self.always
        return {"epochs": epochs} | self.always | (self.if_large if words >= _LARGE_WORDS else {})
