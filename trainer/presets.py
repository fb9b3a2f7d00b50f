"""Presets: settings chosen from the size of the corpus, for whatever a job leaves unset."""

from typing import Any

from wordkiln.specs.job import DenseJob, Preset


def with_preset(job: DenseJob, words: int) -> DenseJob:
    if job.preset is None:
        return job
    given = job.params.model_dump(exclude_unset=True)
    params = type(job.params).model_validate(_settings(job.algorithm, job.preset, words) | given)
    return job.model_copy(update={"params": params})


def _settings(algorithm: str, preset: Preset, words: int) -> dict[str, Any]:
    return {"epochs": {"fast": 2, "balanced": 5, "best": 20}[preset]}
