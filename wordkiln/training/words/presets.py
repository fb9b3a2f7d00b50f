"""Presets: settings chosen from the size of the corpus, for whatever a job leaves unset.

A small corpus gains from many more passes than a large one, so a preset reads about a set number
of words, within bounds on the epochs. Wide vectors and CBOW pay off only with enough text.
"""

from typing import Any, NamedTuple

from wordkiln.specs.job import DenseJob, Preset

Settings = dict[str, Any]


class Recipe(NamedTuple):
    millions_read: int
    fewest_epochs: int
    most_epochs: int
    always: Settings
    if_large: Settings


_LARGE_WORDS = 3_000_000
_THINNED = {"sample": 1e-4, "learning_rate": 0.05}
_RECIPES: dict[str, dict[Preset, Recipe]] = {
    "word2vec": {
        "fast": Recipe(50, 1, 10, {}, _THINNED),
        "balanced": Recipe(170, 3, 25, {}, _THINNED),
        "best": Recipe(
            255,
            5,
            30,
            {"negative": 12},
            _THINNED | {"architecture": "cbow", "dim": 200, "window": 8},
        ),
    },
    "fasttext": {
        "fast": Recipe(35, 1, 10, {}, {}),
        "balanced": Recipe(85, 3, 25, {}, {}),
        "best": Recipe(100, 5, 30, {"negative": 12}, {"dim": 200}),
    },
    "glove": {
        "fast": Recipe(85, 5, 25, {"x_max": 10}, {}),
        "balanced": Recipe(255, 15, 50, {"x_max": 10}, {}),
        "best": Recipe(850, 25, 100, {"x_max": 10}, {}),
    },
    "nnlm": {
        "fast": Recipe(20, 1, 2, {}, {}),
        "balanced": Recipe(40, 1, 5, {}, {}),
        "best": Recipe(85, 5, 5, {}, {}),  # More epochs overfit.
    },
}


def with_preset(job: DenseJob, words: int) -> DenseJob:
    """What a base fixes counts as given."""
    if job.preset is None:
        return job
    given = job.params.model_dump(exclude_unset=True)
    settings = preset_settings(job.algorithm, job.preset, words)
    if given.get("num_skips"):  # It is for skip-gram only.
        settings.pop("architecture", None)
    params = type(job.params).model_validate(settings | given)
    return job.model_copy(update={"params": params})


def preset_settings(algorithm: str, preset: Preset, words: int) -> Settings:
    recipe = _RECIPES[algorithm][preset]
    epochs = round(recipe.millions_read * 1e6 / words)
    epochs = min(max(epochs, recipe.fewest_epochs), recipe.most_epochs)
    return {"epochs": epochs} | recipe.always | (recipe.if_large if words >= _LARGE_WORDS else {})
