"""What every job has. Each algorithm adds its own part, in `specs.algorithms`."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from wordkiln.core.refs import Ref
from wordkiln.core.specs.base import MAX_FILES, AliasName, FileName, ModelName, RefText, Spec
from wordkiln.core.specs.evaluation import EvaluationSpec, GateSpec
from wordkiln.core.specs.presets import Preset
from wordkiln.core.specs.reading import ReadSpec
from wordkiln.core.specs.text import TextSpec
from wordkiln.errors import InvalidInput
from wordkiln.storage.manifest import KindName, Manifest

LEARN = "learn"
"""The one value of `params.vectors` that names no version."""
AUTO = "auto"
"""The one value of `align_to` that names no version."""


class Job(Spec):
    kind: ClassVar[KindName | None]
    """The kind of version that it makes; None if that depends on its file."""

    learns_from_pairs: ClassVar[bool] = False

    algorithm: str
    params: Spec
    model: ModelName
    """The model that gets the new version."""
    files: list[FileName] = Field(min_length=1, max_length=MAX_FILES, fail_fast=True)
    """Names of uploaded files."""
    read: ReadSpec = ReadSpec()
    text: TextSpec = TextSpec()
    base: RefText | None = None
    """The version to start from. If `alias` names it, that is its latest when the job starts."""
    alias: AliasName | None = "live"
    """Moves to the new version on success; null moves none."""
    evaluation: EvaluationSpec | None = None
    gate: GateSpec | None = None
    align_to: RefText | None = AUTO
    """Rotate the new vectors onto this version's, so that the two can be compared. auto is the one
    whose alias they take, which stays if stored vectors would break. Null is a new space."""
    preset: Preset | None = None
    """Chooses the params that are left unset, from the size of the corpus."""
    engine: Literal["local", "ray"] = "local"
    """`ray` spreads the job over a cluster."""
    actors: int | None = Field(None, ge=1, le=1024)
    """word2vec and fasttext on `ray`: copies of the model in training. Empty means one a node."""
    index: Literal["exact", "approximate"] = "exact"
    """`approximate` also clusters the vectors, to search millions of them faster."""
    notify: str | None = Field(None, min_length=1, max_length=100)
    """The name of a webhook, of those that the operator has set, to tell when the job ends."""
    storage: Literal["float32", "int8"] = "float32"
    """`int8` keeps vectors in about a quarter of the bytes."""

    @property
    def reads_pairs(self) -> bool:
        """Whether documents 2i and 2i + 1 of its corpus are trained on as a pair."""
        return self.learns_from_pairs and self.read.pair_field is not None

    @property
    def uploads(self) -> dict[str, list[str]]:
        """The uploaded files that the job reads, by the field that names them."""
        return {"files": self.files, "evaluation": self.evaluation.files if self.evaluation else []}

    @property
    def refs(self) -> dict[str, str]:
        """The versions that the job reads, by the field that names them."""
        vectors = getattr(self.params, "vectors", None)
        named = {
            "base": self.base,
            "align_to": None if self.align_to == AUTO else self.align_to,
            "params.vectors": None if vectors == LEARN else vectors,
        }
        return {field: ref for field, ref in named.items() if ref}

    @property
    def following(self) -> list[str]:
        """The fields of `refs` that name a version by the alias that the job will move."""
        moved = (self.model, self.alias)
        return [field for field, ref in self.refs.items() if Ref.parse(ref) == moved]

    @property
    def keeps_space(self) -> bool:
        """Whether vectors stored from the alias's version must work with those that it makes."""
        return self.kind in ("words", None) and bool(self.alias and self.align_to)

    def as_given(self) -> dict[str, Any]:
        """The job as JSON, without defaults: a base or a preset fills in only what is unset."""
        return self.model_dump(mode="json", exclude_unset=True)

    def inherit(self, base: Manifest) -> Self:
        """The job with the settings that its base fixes. It may not give other values for them."""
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
        """The parameters that a base of the right kind fixes. It may also refuse the base."""
        return {}

    def _unsuitable_base(self, problem: str) -> InvalidInput:
        return InvalidInput(f"The base, {self.base}, {problem}.", param="base")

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

    @model_validator(mode="after")
    def _actors_need_a_cluster(self) -> Self:
        if self.actors and self.engine != "ray":
            raise ValueError("actors applies only on a cluster; remove it, or set engine to ray")
        return self

    def _refuse(self, reason: str, *names: str) -> Self:
        for name in names:
            if getattr(self, name) not in (None, Job.model_fields[name].default):
                raise ValueError(f"{name} {reason}; remove it")
        return self
