"""The job description that `POST /v1/admin/jobs` takes."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, model_validator

from wordkiln.specs.base import AliasName, FileName, ModelName, RefText, Spec
from wordkiln.specs.dense import FastTextParams, GloveParams, Word2VecParams
from wordkiln.specs.imports import ImportParams
from wordkiln.specs.nnlm import NnlmParams
from wordkiln.specs.quality import EvaluationSpec, GateSpec
from wordkiln.specs.text import ReadSpec, TextSpec
from wordkiln.specs.tfidf import TfidfParams

Preset = Literal["fast", "balanced", "best"]


class Job(Spec):
    """What every job has, whatever its algorithm."""

    model: ModelName
    """The model that gets the new version."""
    files: list[FileName] = Field(min_length=1, max_length=100_000)
    """Names of uploaded files."""
    read: ReadSpec = ReadSpec()
    text: TextSpec = TextSpec()
    base: RefText | None = None
    """The version to fine-tune."""
    alias: AliasName | None = "live"
    """Moves to the new version on success; null moves none."""
    evaluation: EvaluationSpec | None = None
    gate: GateSpec | None = None
    align_to: RefText | None = None
    """Rotate the new vectors onto this version's, so that the two can be compared."""
    preset: Preset | None = None
    """Chooses the params that are left unset, from the size of the corpus."""
    engine: Literal["local", "ray"] = "local"
    """`ray` spreads the job over a cluster."""
    index: Literal["exact", "approximate"] = "exact"
    """`approximate` also builds a graph index, for vocabularies in the millions."""

    @property
    def uploads(self) -> list[str]:
        """Every uploaded file that the job reads."""
        return [*self.files, *(self.evaluation.files if self.evaluation else [])]

    @model_validator(mode="after")
    def _gate_can_act(self) -> Self:
        if self.gate:
            if not (self.evaluation and self.alias):
                raise ValueError("a gate needs an evaluation to judge by and an alias to move")
            self.gate.check_against(self.evaluation)
        return self


class Word2VecJob(Job):
    algorithm: Literal["word2vec"]
    params: Word2VecParams = Word2VecParams()


class FastTextJob(Job):
    algorithm: Literal["fasttext"]
    params: FastTextParams = FastTextParams()


class GloveJob(Job):
    algorithm: Literal["glove"]
    params: GloveParams = GloveParams()


class NnlmJob(Job):
    algorithm: Literal["nnlm"]
    params: NnlmParams = NnlmParams()


class TfidfJob(Job):
    algorithm: Literal["tfidf"]
    params: TfidfParams = TfidfParams()

    @model_validator(mode="after")
    def _has_no_dense_settings(self) -> Self:
        for name in ("base", "evaluation", "align_to", "index"):
            if getattr(self, name) != Job.model_fields[name].default:
                raise ValueError(f"{name} applies to dense vectors, not to tfidf; remove it")
        return self


class ImportJob(Job):
    algorithm: Literal["import"]
    params: ImportParams = ImportParams()

    @model_validator(mode="after")
    def _reads_one_file(self) -> Self:
        if len(self.files) > 1:
            raise ValueError("an import reads one file; queue a job for each")
        if self.base:
            raise ValueError("an import has no base; import first, then fine-tune the result")
        return self


DenseJob = Word2VecJob | FastTextJob | GloveJob | NnlmJob
JobSpec = Annotated[DenseJob | TfidfJob | ImportJob, Field(discriminator="algorithm")]

JOB_SPEC: TypeAdapter[JobSpec] = TypeAdapter(JobSpec)


def as_given(job: JobSpec) -> dict[str, Any]:
    """The job as JSON, without defaults: a base or a preset fills in only what was left unset."""
    return job.model_dump(mode="json", exclude_unset=True)
