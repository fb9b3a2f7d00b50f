"""Presets: settings chosen from the size of the corpus, for whatever a job leaves unset.

A small corpus gains from many more passes than a large one, so a preset reads about a set number
of words, within bounds on the epochs. Wide vectors need enough text to fill them.
"""

from typing import Any, NamedTuple

from wordkiln.specs.job import DenseJob, Preset


class Recipe(NamedTuple):
    millions_read: int
    fewest_epochs: int
    most_epochs: int
    params: dict[str, Any]
    wide: int = 100
    """The dimension, from `_WIDE_FROM` words up."""


_WIDE_FROM = 3_000_000
_RECIPES: dict[str, dict[Preset, Recipe]] = {
    "word2vec": {
        "fast": Recipe(35, 1, 10, {}),
        "balanced": Recipe(170, 3, 30, {"sample": 1e-4}),
        "best": Recipe(420, 5, 50, {"sample": 1e-4}, wide=200),
    },
    "fasttext": {
        "fast": Recipe(35, 1, 10, {}),
        "balanced": Recipe(85, 3, 30, {}),
        "best": Recipe(170, 5, 50, {}, wide=200),
    },
    "glove": {
        "fast": Recipe(85, 5, 25, {"x_max": 10}),
        "balanced": Recipe(255, 15, 50, {"x_max": 10}),
        "best": Recipe(850, 25, 100, {"x_max": 10}, wide=200),
    },
    "nnlm": {
        "fast": Recipe(20, 1, 2, {}),
        "balanced": Recipe(40, 1, 5, {}),
        "best": Recipe(85, 5, 5, {"hidden": 127}),  # More epochs overfit.
    },
}


def with_preset(job: DenseJob, words: int) -> DenseJob:
    """What a base fixes counts as given."""
    if job.preset is None:
        return job
    given = job.params.model_dump(exclude_unset=True)
    settings = preset_settings(job.algorithm, job.preset, words) | given
    return job.model_copy(update={"params": type(job.params).model_validate(settings)})


def preset_settings(algorithm: str, preset: Preset, words: int) -> dict[str, Any]:
    recipe = _RECIPES[algorithm][preset]
    epochs = round(recipe.millions_read * 1e6 / words)
    return recipe.params | {
        "epochs": min(max(epochs, recipe.fewest_epochs), recipe.most_epochs),
        "dim": recipe.wide if words >= _WIDE_FROM else 100,
    }
