"""The table of algorithms. The API, the command line, the console and the library all read it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, get_args

from pydantic import Field, TypeAdapter, ValidationError

from wordkiln.classify.spec import ClassifierJob
from wordkiln.core.specs.job import Job
from wordkiln.core.specs.validation import invalid_fields
from wordkiln.encoders.spec.contrastive import ContrastiveJob
from wordkiln.encoders.spec.distill import DistillJob
from wordkiln.search.spec import IndexJob
from wordkiln.tfidf.spec import TfidfJob
from wordkiln.words.spec.fasttext import FastTextJob
from wordkiln.words.spec.glove import GloveJob
from wordkiln.words.spec.importing import ImportJob
from wordkiln.words.spec.nnlm import NnlmJob
from wordkiln.words.spec.word2vec import Word2VecJob

AnyJob = (
    ClassifierJob
    | ContrastiveJob
    | DistillJob
    | FastTextJob
    | GloveJob
    | ImportJob
    | IndexJob
    | NnlmJob
    | TfidfJob
    | Word2VecJob
)
if TYPE_CHECKING:
    JobSpec = Job
else:
    JobSpec = Annotated[AnyJob, Field(discriminator="algorithm")]

ALGORITHMS: dict[str, type[Job]] = {
    get_args(job.model_fields["algorithm"].annotation)[0]: job for job in get_args(AnyJob)
}

JOB_SPEC: TypeAdapter[Job] = TypeAdapter(JobSpec)


def parse_job(fields: Mapping[str, Any]) -> Job:
    """The job that these fields describe, or an InvalidInput that names the field to change."""
    try:
        return JOB_SPEC.validate_python(fields)
    except ValidationError as error:
        raise invalid_fields(error.errors(), tag=fields.get("algorithm")) from None


from wordkiln.registry_kinds import kind_of as kind_of  # noqa: E402
