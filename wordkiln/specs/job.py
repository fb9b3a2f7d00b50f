"""The job description that `POST /v1/admin/jobs` takes."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, model_validator

from wordkiln.specs.base import AliasName, FileName, ModelName, RefText, Spec
from wordkiln.specs.dense import FastTextParams, GloveParams, Word2VecParams
from wordkiln.specs.imports import ImportParams
from wordkiln.specs.nnlm import NnlmParams
from wordkiln.specs.quality import EvaluationSpec, GateSpec
from wordkiln.specs.reading import ReadSpec
from wordkiln.specs.text import TextSpec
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
    actors: int | None = Field(None, ge=1, le=1024)
    """word2vec and fasttext on `ray`: copies of the model in training. Empty means one a node."""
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

    @model_validator(mode="after")
    def _actors_need_a_cluster(self) -> Self:
        if self.actors and self.engine != "ray":
            raise ValueError("actors applies only on a cluster; remove it, or set engine to ray")
        return self

    def _refuse(self, reason: str, *names: str) -> Self:
        for name in names:
            if getattr(self, name) != Job.model_fields[name].default:
                raise ValueError(f"{name} {reason}; remove it")
        return self


class Word2VecJob(Job):
    algorithm: Literal["word2vec"]
    params: Word2VecParams = Word2VecParams()

    @model_validator(mode="after")
    def _full_softmax_is_local(self) -> Self:
        if self.params.loss == "softmax":
            self._refuse(
                "does not apply to the softmax loss, which trains on one machine", "engine"
            )
        return self


class FastTextJob(Job):
    algorithm: Literal["fasttext"]
    params: FastTextParams = FastTextParams()


class GloveJob(Job):
    algorithm: Literal["glove"]
    params: GloveParams = GloveParams()

    @model_validator(mode="after")
    def _has_no_actors(self) -> Self:
        return self._refuse("does not apply to glove, which only counts on a cluster", "actors")


class NnlmJob(Job):
    algorithm: Literal["nnlm"]
    params: NnlmParams = NnlmParams()

    @model_validator(mode="after")
    def _is_local(self) -> Self:
        return self._refuse("does not apply to nnlm, which trains on one machine", "engine")


class TfidfJob(Job):
    algorithm: Literal["tfidf"]
    params: TfidfParams = TfidfParams()

    @model_validator(mode="after")
    def _has_no_dense_settings(self) -> Self:
        dense = ("base", "evaluation", "align_to", "index", "preset", "actors")
        return self._refuse("applies to dense vectors, not to tfidf", *dense)


class ImportJob(Job):
    algorithm: Literal["import"]
    params: ImportParams = ImportParams()

    @model_validator(mode="after")
    def _reads_one_file(self) -> Self:
        if len(self.files) > 1:
            raise ValueError("an import reads one file; queue a job for each")
        if self.base:
            raise ValueError("an import has no base; import first, then fine-tune the result")
        return self._refuse("does not apply to an import, which trains nothing", "engine", "preset")


DenseJob = Word2VecJob | FastTextJob | GloveJob | NnlmJob
JobSpec = Annotated[DenseJob | TfidfJob | ImportJob, Field(discriminator="algorithm")]

JOB_SPEC: TypeAdapter[JobSpec] = TypeAdapter(JobSpec)


def as_given(job: JobSpec) -> dict[str, Any]:
    """The job as JSON, without defaults: a base or a preset fills in only what was left unset."""
    return job.model_dump(mode="json", exclude_unset=True)
