"""The parameters and jobs that all algorithms for word vectors share."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from wordkiln.core.specs.base import Spec
from wordkiln.core.specs.job import WithAlignment, WithBase, WithIndex, WithPreset
from wordkiln.core.specs.presets import Preset, Recipe
from wordkiln.errors import InvalidInput
from wordkiln.storage.manifest import Manifest

MAX_DIM = 4096
DOCUMENT_REACH = 20


class TableParams(Spec):
    """The parameters of every algorithm that trains a table of vectors."""

    dim: int = Field(100, ge=1, le=MAX_DIM)
    """Numbers in each vector. Fine-tuning takes it from the base."""
    min_count: int = Field(5, ge=1, le=10**12)
    """Words seen fewer times are left out."""
    max_vocab: int | None = Field(None, ge=2, le=2**31 - 1)
    """Keep only this many of the most frequent words."""
    epochs: int = Field(5, ge=1, le=10_000)
    """Passes over the text."""
    learning_rate: float = Field(0.025, gt=0, le=10)
    """The size of the first steps."""
    threads: int | None = Field(None, ge=1, le=1024)
    """Empty means the cores available. Only one thread gives the same bytes on every run."""
    seed: int = Field(1, ge=0, le=2**63 - 1)
    """Seeds every random choice."""
    freeze: bool = False
    """When fine-tuning, leave the base's words where they are and learn only new ones."""


class DenseParams(TableParams):
    window: int = Field(5, ge=1, le=1000)
    """The farthest that a context word may be, on each side."""


class WindowParams(TableParams):
    """The parameters that word2vec and fastText share."""

    window: Annotated[int, Field(ge=1, le=1000)] | Literal["document"] = 5
    """The farthest that a context word may be, on each side; or document, for any order."""
    architecture: Literal["skipgram", "cbow"] = "skipgram"
    """Predict each word from one neighbour at a time, or from all of them together."""
    loss: Literal["negative", "hierarchical", "softmax"] = "negative"
    """Negative sampling, a Huffman tree, or the full softmax for small vocabularies."""
    negative: int = Field(5, ge=1, le=1000)
    """Noise words for each position, under negative sampling."""
    noise_exponent: float = Field(0.75, ge=-2, le=2)
    """Noise words are drawn in proportion to their counts raised to this power."""
    sample: float = Field(1e-3, ge=0, le=1)
    """Words with a greater share of the text than this are thinned out. 0 keeps them all."""
    sample_rule: Literal["reference", "paper"] = "reference"
    """Keep a word with probability sqrt(t/f) + t/f (reference) or sqrt(t/f) (paper)."""
    num_skips: int | None = Field(None, ge=1, le=2000)
    """Skip-gram: train on at most this many context words a position. Empty means all."""
    context: Literal["mean", "sum"] = "mean"
    """CBOW: how the context's vectors are combined."""

    @property
    def reach(self) -> int:
        """The window in words. Under `document`, it slides over a new shuffle in each epoch."""
        return DOCUMENT_REACH if self.window == "document" else self.window

    @model_validator(mode="after")
    def _num_skips_needs_skipgram(self) -> Self:
        if self.num_skips is not None and self.architecture != "skipgram":
            raise ValueError("num_skips applies only to skipgram; remove it, or use skipgram")
        return self


class ContrastiveParams(TableParams):
    dim: int = Field(256, ge=1, le=MAX_DIM)
    """Numbers in each vector. Fine-tuning takes it from the base."""
    min_count: int = Field(1, ge=1, le=10**12)
    """Words seen fewer times are left out. Rare words say the most about a text."""
    epochs: int = Field(10, ge=1, le=10_000)
    """Passes over the pairs or passages."""
    learning_rate: float = Field(0.4, gt=0, le=10)
    """AdaGrad's step size."""
    batch: int = Field(256, ge=2, le=8192)
    """The most pairs in a batch. Each text must pick its partner from among them."""
    temperature: float | None = Field(None, ge=0.01, le=10)
    """Lower favours exact words, higher topics. Empty means 0.2 to 0.07, as the corpus grows."""


class TableJob(WithIndex, WithAlignment):
    """A job that stores a table of word vectors."""


class DenseJob(TableJob, WithPreset, WithBase):
    """A job that trains word vectors."""

    kind = "words"
    presets: ClassVar[Mapping[Preset, Recipe]]
    preset_with_base: ClassVar[Preset | None] = None
    """The preset for fine-tuning, where the plain defaults would overwrite the base."""

    params: TableParams

    def inherited_params(self, base: Manifest) -> dict[str, Any]:
        return {"dim": base.dim}

    def with_vocabulary(self, words: Sequence[str]) -> Self:
        """Return the job with the settings that suit these words, wherever it has none."""
        return self

    def with_preset(self, words: int) -> Self:
        """Return the job with its preset's settings for a corpus this large, wherever it has
        none."""
        moves_base = self.base is not None and not self.params.freeze
        preset = self.preset or (self.preset_with_base if moves_base else None)
        if preset is None:
            return self
        given = self.params.model_dump(exclude_unset=True)
        settings = self.presets[preset].settings(words, moves_base)
        if given.get("num_skips"):  # It is for skip-gram only.
            settings.pop("architecture", None)
        params = type(self.params).model_validate(settings | given)
        return self.model_copy(update={"params": params})


def check_alignment(dim: int | None, name: str, target: Manifest) -> None:
    """Refuse to align vectors to a version of another dimension. A `dim` of None passes."""
    if dim not in (None, target.dim):
        raise InvalidInput(
            f"The version to align to, {name}, has {target.dim} dimensions and the new vectors "
            f"have {dim}; make them equal.",
            param="align_to",
        )
