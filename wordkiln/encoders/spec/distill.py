"""The job and the parameters of distilling a sentence encoder."""

from typing import Any, Literal, Self

from pydantic import Field

from wordkiln.core.specs.base import Spec
from wordkiln.core.specs.job import EncoderSource, WithBase, WithEngine, WithPreset
from wordkiln.core.specs.presets import Preset, Settings
from wordkiln.storage.manifest import Manifest
from wordkiln.vectors.spec import MAX_DIM, TableJob

TeacherPooling = Literal["mean", "cls", "last"]

_PRESETS: dict[Preset, Settings] = {
    "fast": {"sample_mb": 0.5, "max_vocab": 25_000, "teacher_words": 15_000},
    "balanced": {},
    "best": {"sample_mb": 10, "max_vocab": 150_000, "teacher_words": 60_000, "ngrams": 50_000},
}


class DistillParams(Spec):
    teacher: EncoderSource
    """The sentence encoder: an uploaded archive, the ref of an encoder, or auto."""
    teacher_pooling: TeacherPooling | None = None
    """Which of the teacher's token vectors make a text's. Empty: as its files say."""
    teacher_prefix: str = Field("", max_length=200)
    """What the teacher expects before each text, such as `query: ` for E5."""
    dim: int = Field(256, ge=1, le=MAX_DIM)
    """Numbers in each vector: at most the teacher's. Fine-tuning takes it from the base."""
    sample_mb: float = Field(2, gt=0, le=1000)
    """The most text that the teacher reads. A larger corpus is sampled."""
    min_count: int = Field(1, ge=1, le=10**12)
    """Words seen fewer times are left out, unless they are the teacher's."""
    max_vocab: int | None = Field(60_000, ge=2, le=2**31 - 1)
    """The most words, the teacher's included. Fine-tuning adds at most this many."""
    teacher_words: int = Field(30_000, ge=0, le=10**7)
    """The most words to take from the teacher's own vocabulary."""
    ngrams: int = Field(20_000, ge=0, le=2_000_000)
    """The most character n-grams to store for unknown words. 0 stores none."""
    epochs: int = Field(16, ge=1, le=10_000)
    """The solver's passes over the sample. The teacher reads it only once."""
    threads: int | None = Field(None, ge=1, le=1024)
    """Empty means the cores available."""
    seed: int = Field(1, ge=0, le=2**63 - 1)
    """Seeds every random choice."""
    freeze: bool = False
    """When fine-tuning, leave the base's words where they are and learn only new ones."""


class DistillJob(TableJob, WithPreset, WithBase, WithEngine):
    """Vectors for comparing texts, learned from a sentence encoder. Little text is enough."""

    kind = "words"
    encoder_field = "params.teacher"

    algorithm: Literal["distill"]
    params: DistillParams

    def inherited_params(self, base: Manifest) -> dict[str, Any]:
        if base.algorithm != self.algorithm:
            raise self._unsuitable_base(
                "was not distilled, so its vectors do not lie in a teacher's space; fine-tune it "
                "with contrastive"
            )
        fixed = ("dim", "teacher_pooling", "teacher_prefix")
        return {name: base.spec["params"][name] for name in fixed}

    def with_defaults(self, **settings: Any) -> Self:
        """Return the job with these settings and its preset's, wherever it has none of its own."""
        given = self.params.model_dump(exclude_unset=True)
        params = DistillParams(**(_PRESETS[self.preset or "balanced"] | settings | given))
        return self.model_copy(update={"params": params})
