"""The teacher's vectors for each new word alone, the sampled passages, and mixtures of words."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wordkiln.core.context import JobContext
from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.encoders.spec.distill import DistillParams
from wordkiln.encoders.train.distill.lexicon import Lexicon, tokens_of
from wordkiln.encoders.train.distill.projection import lengths
from wordkiln.encoders.train.encoding import encode_texts
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Floats
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import TOKEN_END
from wordkiln.training.memory import require_memory

_MIXTURE_WEIGHT = 0.7
_WORKING_COPIES = 8


@dataclass(frozen=True)
class TeacherVectors:
    word_vectors: Floats
    subword_counts: Array
    """The number of the teacher's subword tokens in each word."""
    tokens: list[list[str]]
    """The tokens of each passage, and then of each mixture."""
    text_vectors: Floats
    text_weights: Floats
    passages: int

    @classmethod
    def take(
        cls,
        teacher: Encoder,
        lexicon: Lexicon,
        passages: list[str],
        pipeline: TextPipeline,
        params: DistillParams,
        context: JobContext,
    ) -> Self:
        """Run the teacher. With a base, its own words and the mixtures are skipped."""
        random = np.random.default_rng(params.seed)
        words = lexicon.spellings[lexicon.inherited :]
        texts = passages + ([] if lexicon.inherited else lexicon.mixtures(random))
        rows = len(lexicon.words) + len(texts)
        require_memory(
            4 * rows * (2 * teacher.dim + _WORKING_COPIES * params.dim),
            "Lower dim, max_vocab or sample_mb",
        )
        tokens = tokens_of(pipeline, texts)
        kept = np.flatnonzero([*map(len, tokens)])
        if not (kept < len(passages)).any():
            raise InvalidInput(
                "The sample of the text has no words. Raise params.sample_mb.",
                param="params.sample_mb",
            )
        words = [teacher.tokenizer.as_word(word, teacher.prompt(None)) for word in words]
        inputs = words + [texts[place].replace(TOKEN_END, " ") for place in kept]
        vectors = encode_texts(
            teacher, inputs, None, context, params.threads, stage="running teacher", normalize=False
        )
        if len(set(inputs)) > 1 and not np.ptp(vectors, axis=0).any():
            raise InvalidInput(
                "The teacher gives every text the same vector. Choose another.",
                param="params.teacher",
            )
        word_vectors, text_vectors = vectors[: len(words)], vectors[len(words) :]

        # Words that the teacher cannot read would all share one vector. A random one matches only
        # the word itself.
        encoded = [*teacher.tokenizer.plain_tokens(words)]
        unread = np.flatnonzero([set(ids) <= {teacher.tokenizer.unknown} for ids in encoded])
        noise = random.standard_normal((len(unread), teacher.dim), np.float32)
        word_vectors[unread] = noise * lengths(text_vectors).mean() / teacher.dim**0.5
        return cls(
            word_vectors,
            np.array([*map(len, encoded)]),
            [tokens[place] for place in kept],
            text_vectors,
            np.where(kept < len(passages), 1, _MIXTURE_WEIGHT).astype(np.float32),
            int((kept < len(passages)).sum()),
        )

    def word_features(self) -> Array:
        """Return two predictors of a word's weight: its log norm, and its log subword count."""
        signs = np.c_[lengths(self.word_vectors) + 1e-12, self.subword_counts.clip(min=1)]
        return np.asarray(np.log(signs))
