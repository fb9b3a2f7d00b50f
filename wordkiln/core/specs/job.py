"""The fields that every job has, and the mixins that add those which only some algorithms take."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from wordkiln.core.refs import Ref
from wordkiln.core.specs.base import MAX_FILES, AliasName, FileName, ModelName, RefText, Spec
from wordkiln.core.specs.evaluation import EvaluationSpec, GateSpec
from wordkiln.core.specs.presets import Preset
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.core.specs.text import TextSpec
from wordkiln.errors import InvalidInput
from wordkiln.storage.manifest import VECTOR_KINDS, KindName, Manifest

LEARN = "learn"
"""The only value of `params.vectors` that is not a ref."""
AUTO = "auto"
"""The value of `align_to` or of an encoder source that leaves the choice to the job."""

EncoderSource = FileName
"""`auto`, the name of an upload, a built-in encoder's repository, or the ref of an encoder."""


class Job(Spec):
    kind: ClassVar[KindName | None]
    """The kind of version that the job makes, or None if that depends on its file."""
    learns_from_pairs: ClassVar[bool] = False
    encoder_field: ClassVar[str] = "params.encoder"
    """The field that names the job's pretrained encoder, if the job has that field."""

    algorithm: str
    params: Spec
    model: ModelName
    """The model that gets the new version."""
    files: list[FileName] = Field(min_length=1, max_length=MAX_FILES, fail_fast=True)
    """Names of uploaded files."""
    read: ReadSpec = ReadSpec()
    text: TextSpec = TextSpec()
    alias: AliasName | None = "live"
    """The alias that moves to the new version on success. Null moves none."""
    evaluation: EvaluationSpec | None = None
    gate: GateSpec | None = None
    notify: str | None = Field(None, min_length=1, max_length=100)
    """The name of one of the operator's webhooks, which is called when the job ends."""

    @property
    def reads_pairs(self) -> bool:
        """Whether documents 2i and 2i + 1 of the corpus are trained on as a pair."""
        return self.learns_from_pairs and self.read.pair_field is not None

    @property
    def encoder_source(self) -> str | None:
        """The job's `EncoderSource`. Only a server can tell whether it is an upload or a ref."""
        return getattr(self.params, self.encoder_field.removeprefix("params."), None)

    @property
    def uploads(self) -> dict[str, list[str]]:
        """The uploaded files that the job reads, by the field that names them."""
        return {"files": self.files, "evaluation": self.evaluation.files if self.evaluation else []}

    @property
    def refs(self) -> dict[str, str]:
        """The versions that the job reads, by the field that names them."""
        vectors = getattr(self.params, "vectors", None)
        return {} if vectors in (None, LEARN) else {"params.vectors": str(vectors)}

    @property
    def following(self) -> list[str]:
        """The fields of `refs` that name a version by the alias that the job will move."""
        moved = (self.model, self.alias)
        return [field for field, ref in self.refs.items() if Ref.parse(ref) == moved]

    @property
    def keeps_space(self) -> bool:
        """Whether the new vectors must be comparable with those of the alias's current version."""
        return False

    def follows_from(self, kind: KindName) -> bool:
        """Return whether the job needs the version whose alias it takes, given its kind."""
        return self.keeps_space and kind in VECTOR_KINDS

    def as_given(self) -> dict[str, Any]:
        """Return the job as JSON without defaults, since a base or a preset fills in the rest."""
        return self.model_dump(mode="json", exclude_unset=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_other_algorithms_fields(cls, given: Any) -> Any:
        """Such a field is dropped if it has its default, as in the jobs of earlier releases."""
        if not isinstance(given, dict):
            return given
        unused = [name for name in JOB_FIELDS if name in given and name not in cls.model_fields]
        for name in unused:
            if given[name] not in (None, JOB_FIELDS[name].default):
                raise ValueError(f"{name} does not apply to {given.get('algorithm')}; remove it")
        return {name: value for name, value in given.items() if name not in unused}

    @model_validator(mode="after")
    def _gate_can_act(self) -> Self:
        if self.gate:
            if not (self.evaluation and self.alias):
                raise ValueError("a gate needs an evaluation to judge by and an alias to move")
            self.gate.check_against(self.evaluation)
        return self

    @model_validator(mode="after")
    def _labels_are_used(self) -> Self:
        if self.read.label_field and self.kind not in ("classifier", None):
            raise ValueError(
                f"{self.algorithm} uses no labels; leave them out, or train a classifier"
            )
        return self


class WithBase(Job):
    base: RefText | None = None
    """The version to start from. If `alias` names it, that is its latest when the job starts."""

    @property
    def refs(self) -> dict[str, str]:
        return ({"base": self.base} if self.base else {}) | super().refs

    def inherit(self, base: Manifest) -> Self:
        """Return the job with the settings that its base fixes. Other values are refused."""
        given, chosen = self.as_given(), self.model_dump(mode="json")
        # A base from an earlier release has the defaults of the settings that it does not know.
        text = TextSpec.model_validate(base.spec["text"]).model_dump(mode="json")
        for part, fixed in (("params", self.inherited_params(base)), ("text", text)):
            for name in given.get(part, {}).keys() & fixed.keys():
                if chosen[part][name] != fixed[name]:
                    raise InvalidInput(
                        f"{part}.{name} comes from the base, {self.base}, which has "
                        f"{fixed[name]!r}; leave it out.",
                        param=f"{part}.{name}",
                    )
            given[part] = given.get(part, {}) | fixed
        return self.model_validate(given)

    def inherited_params(self, base: Manifest) -> dict[str, Any]:
        """Return the parameters that a base of the right kind fixes, or refuse the base."""
        return {}

    def _unsuitable_base(self, problem: str) -> InvalidInput:
        return InvalidInput(f"The base, {self.base}, {problem}.", param="base")


class WithAlignment(Job):
    align_to: RefText | None = AUTO
    """Rotate the new vectors onto this version's, so that the two can be compared. auto means the
    alias's version, which keeps the alias if stored vectors would break. Null is a new space."""

    @property
    def refs(self) -> dict[str, str]:
        target = self.align_to
        return super().refs | ({"align_to": target} if target and target != AUTO else {})

    @property
    def keeps_space(self) -> bool:
        return bool(self.alias and self.align_to)


class WithPreset(Job):
    preset: Preset | None = None
    """Chooses the params that are left unset, from the size of the corpus."""


class WithEngine(Job):
    engine: Literal["local", "ray"] = "local"
    """`ray` spreads the job over a cluster."""


class WithActors(WithEngine):
    actors: int | None = Field(None, ge=1, le=1024)
    """On `ray`: how many copies of the model train at once. Empty means one for each node."""

    @model_validator(mode="after")
    def _actors_need_a_cluster(self) -> Self:
        if self.actors and self.engine != "ray":
            raise ValueError("actors applies only on a cluster; remove it, or set engine to ray")
        return self


class WithStorage(Job):
    storage: Literal["float32", "int8"] = "float32"
    """`int8` keeps vectors in about a quarter of the bytes."""


class WithIndex(WithStorage):
    index: Literal["exact", "approximate"] = "exact"
    """`approximate` also builds an IVF index, to search millions of vectors faster."""


JOB_FIELDS = {
    name: field
    for job in (WithBase, WithAlignment, WithPreset, WithActors, WithIndex)
    for name, field in job.model_fields.items()
}
"""Every top-level field that any job has."""
