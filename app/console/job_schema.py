"""The JSON schema from which the console builds its training form.

The OpenAPI document is not enough, since it drops defaults that are null.
"""

from typing import Any, get_args

from wordkiln.core.specs.evaluation import Task
from wordkiln.registry import ALGORITHMS, JOB_SPEC, kind_named
from wordkiln.storage.manifest import KindName


def job_schema() -> dict[str, Any]:
    """Return the jobs' schema, with each job's `kind`, `defaults` and `refused` nested settings.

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
            "refused": _refused(job.kind) if job.kind else [],
        }
    return schema | {"tasks": sorted(get_args(Task))}


def _refused(kind: KindName) -> list[str]:
    tasks = set(get_args(Task)).difference(kind_named(kind).evaluations)
    labels = [] if kind == "classifier" else ["read.label_field"]
    return [*labels, *(f"evaluation.{task}" for task in sorted(tasks))]
