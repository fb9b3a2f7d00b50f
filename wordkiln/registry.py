"""The table of algorithms. The API, the command line, the console and the library all read it."""

import operator
import pkgutil
from collections.abc import Iterator, Mapping
from functools import reduce
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, get_args

from pydantic import Field, TypeAdapter, ValidationError

from wordkiln.specs import algorithms
from wordkiln.specs.job import Job
from wordkiln.specs.validation import invalid_fields


def _find_jobs() -> Iterator[tuple[str, type[Job]]]:
    for found in pkgutil.iter_modules(algorithms.__path__, f"{algorithms.__name__}."):
        for job in vars(import_module(found.name)).values():
            if isinstance(job, type) and issubclass(job, Job) and job.__module__ == found.name:
                [name] = get_args(job.model_fields["algorithm"].annotation)
                yield name, job


ALGORITHMS = dict(_find_jobs())

if TYPE_CHECKING:
    JobSpec = Job
else:
    JobSpec = Annotated[reduce(operator.or_, ALGORITHMS.values()), Field(discriminator="algorithm")]

JOB_SPEC: TypeAdapter[Job] = TypeAdapter(JobSpec)


def parse_job(fields: Mapping[str, Any]) -> Job:
    """The job that these fields describe, or an InvalidInput that names the field to change."""
    try:
        return JOB_SPEC.validate_python(fields)
    except ValidationError as error:
        raise invalid_fields(error.errors(), tag=fields.get("algorithm")) from None
