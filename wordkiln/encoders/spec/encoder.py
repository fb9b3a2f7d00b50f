"""The job and the parameters that publish a pretrained encoder."""

from typing import Literal, Self

from pydantic import Field, model_validator

from wordkiln.core.specs.base import MAX_FILES, FileName, Spec
from wordkiln.core.specs.job import AUTO, EncoderSource, WithAlignment
from wordkiln.encoders.pretrained.stored import MAX_PROMPT, MAX_TOKENS, PoolingMode, Precision


class EncoderSettings(Spec):
    """Overrides of what an encoder's files say."""

    precision: Precision | None = None
    """int8 is about twice as fast as float32, in a quarter of the bytes. Empty means int8."""
    pooling: PoolingMode | None = None
    """How the tokens' vectors become a text's. Empty means as the encoder's files say."""
    query_prompt: str | None = Field(None, max_length=MAX_PROMPT)
    """The text that goes before a query. Empty means the encoder's own."""
    document_prompt: str | None = Field(None, max_length=MAX_PROMPT)
    """The text that goes before a document. Empty means the encoder's own."""
    default_prompt: str | None = Field(None, max_length=MAX_PROMPT)
    """The text that goes before a text with no input type. Empty means the encoder's own."""
    max_tokens: int | None = Field(None, ge=1, le=MAX_TOKENS)
    """The most subword tokens that are read of a text. Empty means the encoder's limit."""

    @property
    def prompts(self) -> dict[str, str]:
        given = {name: getattr(self, f"{name}_prompt") for name in ("query", "document", "default")}
        return {name: prompt for name, prompt in given.items() if prompt is not None}


class EncoderParams(EncoderSettings):
    encoder: EncoderSource | None = None
    """An uploaded archive, the ref of an encoder, or auto. Empty means the job's one file."""


class EncoderJob(WithAlignment):
    """A pretrained sentence encoder, served as it is."""

    kind = "encoder"

    algorithm: Literal["encoder"]
    params: EncoderParams = EncoderParams()
    files: list[FileName] = Field([], max_length=MAX_FILES, fail_fast=True)
    """The encoder's archive. With params.encoder: text whose language decides auto."""

    @property
    def encoder_source(self) -> str:
        return self.params.encoder or next(iter(self.files), AUTO)

    @property
    def uploads(self) -> dict[str, list[str]]:
        return super().uploads | ({} if self.params.encoder else {"files": []})

    @model_validator(mode="after")
    def _is_served_as_it_is(self) -> Self:
        if len(self.files) > 1 and not self.params.encoder:
            raise ValueError("an encoder is one file; upload its folder as a zip or tar archive")
        if self.align_to not in (None, AUTO):
            raise ValueError("an encoder's vectors cannot be rotated; remove align_to")
        if self.text.model_dump(exclude_defaults=True):
            raise ValueError("an encoder has its own tokenizer; remove text")
        return self
