"""Encoding the texts of several requests together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.vectors.results import EncodedText, InputType


class Input(NamedTuple):
    text: str
    input_type: InputType | None


@dataclass(frozen=True)
class EncoderPass:
    """The pass that waiting requests share, even across versions that have the same encoder."""

    encoder: Encoder
    threads: int | None = 1

    def search(self, inputs: Sequence[Input]) -> list[EncodedText]:
        rows: dict[int, EncodedText] = {}
        for input_type in {each.input_type for each in inputs}:
            places = [at for at, each in enumerate(inputs) if each.input_type == input_type]
            texts = [inputs[at].text for at in places]
            encoded = self.encoder.encode(texts, input_type, self.threads)
            counts = (each.tolist() for each in (encoded.tokens, encoded.known, encoded.truncated))
            rows.update(zip(places, map(EncodedText, encoded.vectors, *counts), strict=True))
        return [rows[at] for at in range(len(inputs))]
