"""The schema that the training form is made from: the job's own, and what it cannot say.

The OpenAPI document will not do, since it drops defaults that are null.
"""

from typing import Any

from pydantic import ValidationError

from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.core.specs.job import Job
from wordkiln.registry import ALGORITHMS, JOB_SPEC
from wordkiln.registry_kinds import kind_named

# Every job has these settings, and some refuse them. Each has a job's fields that set it.
_TRIALS: dict[str, dict[str, Any]] = {
    "preset": {"preset": "fast"},
    "align_to": {"align_to": "other"},
    "index": {"index": "approximate"},
    "storage": {"storage": "int8"},
    "engine": {"engine": "ray"},
    "actors": {"engine": "ray", "actors": 1},
    "read.label_field": {"read": {"label_field": "any"}},
}
_TASKS = sorted({path.partition(".")[0] for path in EvaluationSpec.file_fields})


def job_schema() -> dict[str, Any]:
    """Each job gains its `kind`, its `defaults`, and the paths of the settings it has `refused`.

    `tasks` lists the fields of `evaluation` that name files.
    """
    schema = JOB_SPEC.json_schema()
    for algorithm, job in ALGORITHMS.items():
        own = schema["$defs"][job.__name__]
        params = schema["$defs"][own["properties"]["params"]["$ref"].rpartition("/")[2]]
        required = dict.fromkeys(params.get("required", []), "any")
        least = {"model": "any", "algorithm": algorithm, "files": ["any"], "params": required}
        own |= {
            "kind": job.kind,
            "defaults": job.model_validate(least).model_dump(mode="json"),
            "refused": _refused_by_job(job, least) + _refused_by_kind(job),
        }
    return schema | {"tasks": _TASKS}


def _refused_by_job(job: type[Job], least: dict[str, Any]) -> list[str]:
    refused: list[str] = []
    for path, trial in _TRIALS.items():
        try:
            job.model_validate(least | trial)
        except ValidationError:
            refused.append(path)
    return refused


def _refused_by_kind(job: type[Job]) -> list[str]:
    if job.kind is None:
        return []
    kind = kind_named(job.kind)
    unsuited = [f"evaluation.{task}" for task in _TASKS if task not in kind.evaluations]
    return unsuited + ([] if kind.bases else ["base"])
