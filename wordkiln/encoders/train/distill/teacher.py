"""Running a sentence encoder with ONNX Runtime."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from wordkiln.core.context import JobContext, Progress
from wordkiln.encoders.spec.distill import TeacherPooling
from wordkiln.encoders.teacher_files import MODEL, POOLING, TOKENIZER
from wordkiln.encoders.train.distill.teacher_tokenizer import TeacherTokenizer, reporting_errors
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Floats
from wordkiln.runtime.extras import import_extra
from wordkiln.runtime.sharding import Threads
from wordkiln.vectors.spec import MAX_DIM

# Enough for efficient matrix products, and few enough to report several times a second.
_BATCH_TOKENS = 512
_TEXT_OUTPUTS = ("sentence_embedding", "text_embeds")
_TOKEN_OUTPUTS = ("last_hidden_state", "token_embeddings")
_INPUT_TYPES = {"tensor(int32)": np.int32, "tensor(float)": np.float32, "tensor(bool)": np.bool_}
_CONFIGURED: dict[str, TeacherPooling] = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_lasttoken": "last",
}


def onnx_runtime() -> Any:
    """Import ONNX Runtime with telemetry off. Only the variable stops its start-up events."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = import_extra("onnxruntime", "distill", "Distilling")
    runtime.disable_telemetry_events()
    return runtime


class Teacher:
    """The model in a folder that `unpack_teacher` has filled."""

    def __init__(self, folder: Path, pooling: TeacherPooling | None, prefix: str) -> None:
        runtime = onnx_runtime()
        self.tokenizer = TeacherTokenizer(folder / TOKENIZER)
        self._prefix = prefix
        options = runtime.SessionOptions()
        # Each thread takes batches of its own, so no result depends on the number of threads.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        with reporting_errors(MODEL, "cannot be loaded", hidden=f"{folder}{os.sep}"):
            self._session = runtime.InferenceSession(
                folder / MODEL, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        outputs = [output.name for output in self._session.get_outputs()]
        preferred = _TOKEN_OUTPUTS if pooling else _TEXT_OUTPUTS + _TOKEN_OUTPUTS
        self._outputs = [*(name for name in preferred if name in outputs), *outputs][:1]
        self._pooling = pooling or _configured_pooling(folder / POOLING)
        [tokens] = self.tokenizer.encode(["a b"])
        self.width: int = self._run(np.array([tokens or [0]])).shape[1]

    def encode(self, texts: Sequence[str], threads: int, context: JobContext) -> Floats:
        """Return each text's vector, or zeros if it has no tokens. This stage is checkpointed."""
        batches = self._batches(texts)
        vectors, done = np.zeros((len(texts), self.width), np.float32), 0
        if (saved := context.checkpoint) and saved["vectors"].shape == vectors.shape:
            vectors[...], done = saved["vectors"], int(saved["batches"][0])
        tokens = np.cumsum([batch.size for _, batch in batches])
        for results in Threads(threads)(self._run, (batch for _, batch in batches[done:])):
            vectors[batches[done][0]] = results
            done += 1
            context.monitor.report(
                Progress("running teacher", float(tokens[done - 1] / tokens[-1])),
                {"vectors": vectors, "batches": np.array([done])}.copy,
            )
        return vectors

    def _batches(self, texts: Sequence[str]) -> list[tuple[list[int], Array]]:
        """Return each batch's indices in `texts` and token ids, of one length to avoid padding."""
        by_length: dict[int, list[tuple[int, Array]]] = {}
        for place, ids in enumerate(self.tokenizer.encode([self._prefix + text for text in texts])):
            by_length.setdefault(len(ids), []).append((place, np.array(ids, np.int32)))
        batches = []
        for length in sorted(by_length.keys() - {0}):
            group, size = by_length.pop(length), max(1, _BATCH_TOKENS // length)
            for start in range(0, len(group), size):
                places, rows = zip(*group[start : start + size], strict=True)
                batches.append((list(places), np.stack(rows)))
        return batches

    def _run(self, tokens: Array) -> Floats:
        known = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
            "position_ids": np.indices(tokens.shape)[1],
        }
        inputs = {}
        for wanted in self._session.get_inputs():
            if wanted.name not in known:
                raise no_encoder(f"takes the input {wanted.name:.100}")
            inputs[wanted.name] = known[wanted.name].astype(_INPUT_TYPES.get(wanted.type, np.int64))
        with reporting_errors(MODEL, "failed on its tokenizer's output"):
            output = np.asarray(self._session.run(self._outputs, inputs)[0], np.float32)
        if output.shape[:-1] not in (tokens.shape, tokens.shape[:1]):
            raise no_encoder(f"answers tokens of shape {tokens.shape} with {output.shape}")
        if not 1 < output.shape[-1] <= MAX_DIM:
            raise no_encoder(f"gives vectors of {output.shape[-1]:,} numbers")
        if not (np.abs(output) < 1e15).all():
            raise no_encoder("gives numbers that are not finite")
        if output.ndim == 2:
            return output
        pooled: Floats = (
            output.mean(1) if self._pooling == "mean" else output[:, -(self._pooling == "last")]
        )
        return pooled


def _configured_pooling(path: Path) -> TeacherPooling:
    """Return the pooling that the teacher's Sentence Transformers settings name, or the mean."""
    if not path.exists():
        return "mean"
    with reporting_errors(POOLING, "cannot be read"):
        settings = orjson.loads(path.read_text("utf-8-sig"))
        mode = settings.get("pooling_mode")
        chosen = (kind for key, kind in _CONFIGURED.items() if settings.get(key))
        return "cls" if mode == "cls" else "last" if mode == "lasttoken" else next(chosen, "mean")


def no_encoder(problem: str) -> InvalidInput:
    return InvalidInput(
        f"The teacher's {MODEL} {problem}. Choose a sentence encoder that takes input_ids and "
        f"gives a vector of at most {MAX_DIM:,} numbers for each text or each token.",
        param="params.teacher",
    )
