"""A loaded encoder, which turns texts into vectors."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from wordkiln.encoders.pretrained.libraries import explaining, unsupported
from wordkiln.encoders.pretrained.pooling import apply_modules, pool
from wordkiln.encoders.pretrained.session import Session
from wordkiln.encoders.pretrained.stored import (
    MAX_DIM,
    TOKENIZER,
    EncoderConfig,
    StoredEncoder,
)
from wordkiln.encoders.pretrained.tokenizer import SubwordTokenizer
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Floats, Ids
from wordkiln.runtime.forks import fork_safe_lock
from wordkiln.runtime.pacing import pause
from wordkiln.runtime.resources import available_cores
from wordkiln.runtime.sharding import Mapper, Threads
from wordkiln.vectors.results import InputType

# Larger batches outgrow a core's cache, and are no faster.
BATCH_TOKENS = 256
# The multiplications that one AVX2 core does in a second, with the graph's other work.
_RATES = {"int8": 6e10, "float32": 3.3e10}
_BYTES_PER_TOKEN = 4


@dataclass(frozen=True)
class Batch:
    """Some texts as subword tokens. `rows` are their places among all the texts."""

    rows: list[int]
    ids: list[Ids]
    prompt_tokens: int
    """The number of leading tokens that pooling leaves out."""


@dataclass(frozen=True)
class Plan:
    """Tokenised texts in batches. The same texts always give the same batches."""

    batches: list[Batch]
    tokens: Ids
    """The number of tokens that are read of each text, with its prompt and special tokens."""
    truncated: Array
    known: Ids
    """The number of those tokens that are not the tokenizer's unknown token."""


@dataclass(frozen=True)
class Encoded:
    vectors: Floats
    tokens: Ids
    truncated: Array
    known: Ids


class Encoder:
    """An encoder that threads may share, and that survives forking and pickling.

    Use `open_encoder` to get one.
    """

    def __init__(self, stored: StoredEncoder, content_hash: str) -> None:
        self.stored, self.content_hash = stored, content_hash
        with explaining("config is not valid"):
            self.config = config = EncoderConfig.model_validate(stored.config)
        with explaining("tokenizer cannot be loaded"):
            self.tokenizer = SubwordTokenizer(stored.arrays[TOKENIZER].tobytes(), config.max_tokens)
        with explaining("graph cannot be loaded"):
            self._session = Session(stored.arrays, config.output, pooled=not config.pooling)
        [(ids, _)] = self.tokenizer.tokenize(["a b"])
        trial = Batch([0], [ids if len(ids) else np.zeros(1, np.int32)], 0)
        self.dim: int = self.run_batch(trial).shape[1]
        if not 1 < self.dim <= MAX_DIM:
            raise unsupported(
                f"gives vectors of {self.dim:,} numbers", f"Choose one that gives 2 to {MAX_DIM:,}"
            )

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = {name: np.asarray(array) for name, array in self.stored.arrays.items()}
        return _unpickle, (StoredEncoder(self.stored.config, arrays),)

    def prompt(self, input_type: InputType | None) -> str:
        prompts = self.config.prompts
        choices = {"query": prompts.query, "document": prompts.document, None: prompts.default}
        if input_type not in choices:
            raise InvalidInput(
                f"input_type is query or document, not {input_type!r:.60}.", param="input_type"
            )
        return choices[input_type]

    def encode(
        self, texts: Sequence[str], input_type: InputType | None = None, threads: int | None = None
    ) -> Encoded:
        """Return the texts' vectors, on every core by default. A text with no tokens gets zeros."""
        plan = self.plan(texts, input_type)
        vectors = np.zeros((len(texts), self.dim), np.float32)
        for batch, result in self.run(plan.batches, threads):
            vectors[batch.rows] = result
        return Encoded(vectors, plan.tokens, plan.truncated, plan.known)

    def unit_vectors(
        self, texts: Sequence[str], input_type: InputType | None = None, threads: int | None = None
    ) -> Floats:
        """Return the texts' vectors at length 1."""
        vectors = self.encode(texts, input_type, threads).vectors
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
        return vectors

    def plan(
        self,
        texts: Sequence[str],
        input_type: InputType | None = None,
        batch_tokens: int = BATCH_TOKENS,
    ) -> Plan:
        """Tokenise the texts and sort them by length into batches, none of which needs padding."""
        prompt, skipped = self.prompt(input_type), 0
        if prompt and not self.config.include_prompt:
            [(ids, _)] = self.tokenizer.tokenize([prompt])
            skipped = len(ids) - min(1, self.tokenizer.closing_tokens)
        tokens, truncated = np.zeros(len(texts), np.int32), np.zeros(len(texts), np.bool_)
        tokenized, known = [], np.zeros_like(tokens)
        for row, (ids, too_long) in enumerate(self.tokenizer.tokenize(texts, prompt)):
            tokens[row], truncated[row] = len(ids), too_long
            known[row] = np.count_nonzero(ids != self.tokenizer.unknown)
            tokenized.append(ids)
        batches: list[Batch] = []
        room = previous = 0
        # The longest go first, so that the threads finish together.
        for row in np.argsort(-tokens, kind="stable")[: np.count_nonzero(tokens)].tolist():
            length = len(tokenized[row])
            if length > room or not self._session.can_batch(length, previous):
                batches.append(Batch([], [], skipped))
                room = batch_tokens
            batches[-1].rows.append(row)
            batches[-1].ids.append(tokenized[row])
            room, previous = room - length, length
        return Plan(batches, tokens, truncated, known)

    def run(
        self, batches: Sequence[Batch], threads: int | None = None
    ) -> Iterator[tuple[Batch, Floats]]:
        """Yield each batch with its vectors, in order, and `pause` before each."""
        count = min(threads or available_cores(), len(batches)) if len(batches) > 1 else 1
        mapper: Mapper | Callable[..., Iterator[Floats]] = Threads(count) if count > 1 else map
        results = mapper(self.run_batch, batches)
        for batch in batches:
            pause(sum(self._seconds(len(ids)) for ids in batch.ids))
            yield batch, next(results)

    def run_batch(self, batch: Batch) -> Floats:
        """Return one batch's vectors, computed on the calling thread."""
        outputs, config = self._session.run(batch.ids), self.config
        with explaining("modules do not fit its graph"), np.errstate(all="ignore"):
            if config.pooling:
                outputs = [pool(each, config.pooling, batch.prompt_tokens) for each in outputs]
            vectors = apply_modules(np.stack(outputs), config.modules, self.stored.arrays)
            if vectors.shape[:-1] != (len(batch.ids),):
                raise ValueError(f"they give an array of shape {vectors.shape}")
        # Beyond this bound, the square of a vector's length would overflow.
        if not (np.abs(vectors) < 1e15).all():
            raise InvalidInput("The encoder gives numbers that are not finite. Choose another.")
        return vectors[:, : config.truncate_dim]

    def estimate_seconds(self, text: str) -> float:
        """Return roughly how long one core takes to encode a text, without tokenising it."""
        limit = self.config.max_tokens
        size = len(text[: limit * _BYTES_PER_TOKEN].encode(errors="replace"))
        return self._seconds(min(limit, size // _BYTES_PER_TOKEN + 4))

    def _seconds(self, tokens: int) -> float:
        # Attention's share grows with the length, and equals the weights' near 1,000 tokens.
        multiplications = self._session.weight_count * tokens * (1 + tokens / 1000)
        return multiplications / _RATES[self.config.precision]


_LOADED: WeakValueDictionary[str, Encoder] = WeakValueDictionary()
_LOADING = fork_safe_lock()
# A worker that is sent one encoder with task after task would otherwise load it for each.
_LAST_UNPICKLED: deque[Encoder] = deque(maxlen=1)


def open_encoder(stored: StoredEncoder) -> Encoder:
    """Check an untrusted stored form and load it, unless the same content is already in use.

    The hash is always computed here, so that no version can pose as another's encoder.
    """
    with explaining("stored form is not valid"):
        key = stored.content_hash()
    with _LOADING:
        encoder = _LOADED.get(key) or Encoder(stored, key)
        _LOADED[key] = encoder
    return encoder


def _unpickle(stored: StoredEncoder) -> Encoder:
    _LAST_UNPICKLED.append(encoder := open_encoder(stored))
    return encoder
