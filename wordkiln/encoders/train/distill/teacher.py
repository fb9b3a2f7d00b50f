"""Loading the encoder that a job distils, and checking that it suits the base and the text."""

import numpy as np

from wordkiln.core.context import JobContext, Monitor
from wordkiln.encoders.pretrained.encoder import Encoder, open_encoder
from wordkiln.encoders.pretrained.sources import MULTILINGUAL
from wordkiln.encoders.pretrained.stored import StoredEncoder
from wordkiln.encoders.spec.distill import DistillJob
from wordkiln.encoders.spec.encoder import EncoderSettings
from wordkiln.encoders.train.distill.projection import Projection
from wordkiln.encoders.train.loading import load_encoder
from wordkiln.errors import InvalidInput
from wordkiln.storage.folder import StoredVersion
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.geometry import cosines

_MAX_TOKENS = 256
_UNREADABLE_WARNING, _UNREADABLE_REFUSAL = 0.02, 0.4
_PROBES, _PROBE_WORDS, _PROBE_VOCABULARY = 100, 3, 2000
# A base's own teacher scores 0.7 or more on the probes, and an unrelated one about 0.
_SAME_TEACHER = 0.5


def load_teacher(job: DistillJob, context: JobContext) -> Encoder:
    """Return the teacher without a final Normalize, since a word's length predicts its weight."""
    params = job.params
    settings = EncoderSettings(
        pooling="lasttoken" if params.teacher_pooling == "last" else params.teacher_pooling,
        default_prompt=params.teacher_prefix or None,
    )
    # A base from release 0.2.0 took the mean where its teacher stated no pooling.
    whole = load_encoder(job, context, settings, usual_pooling="mean" if context.base else None)
    modules = whole.stored.config["modules"]
    changes = {
        "modules": modules[:-1] if modules[-1:] == ["normalize"] else modules,
        "max_tokens": min(whole.config.max_tokens, _MAX_TOKENS),
    }
    teacher = open_encoder(StoredEncoder(whole.stored.config | changes, whole.stored.arrays))
    if context.base and _agreement(context.base, teacher) < _SAME_TEACHER:
        raise InvalidInput(
            f"The base, {context.base.name}, was distilled from "
            f"{context.base.manifest.spec['params']['teacher']}, and this teacher's vectors "
            "differ. Give the same teacher, or leave the base out."
        )
    return teacher


def check_readable(teacher: Encoder, passages: list[str], monitor: Monitor) -> None:
    share = teacher.tokenizer.unknown_share(passages)
    message = (
        f"The teacher cannot read {share:.0%} of the text, for which its tokenizer has no tokens. "
        f"Choose auto, or a teacher for the text's language, such as {MULTILINGUAL.repository}."
    )
    if share > _UNREADABLE_REFUSAL:
        raise InvalidInput(message, param="params.teacher")
    if share > _UNREADABLE_WARNING:
        monitor.warn(message)


def _agreement(version: StoredVersion, teacher: Encoder) -> float:
    """Return the mean cosine between the base's and the teacher's vectors of some short texts.

    Hashes would not do, since one teacher has many forms: ONNX or safetensors, float32 or int8.
    """
    base = Embeddings.from_version(version)
    projection = Projection(base.arrays["teacher_axes"], *base.arrays["teacher_centres"])
    if len(projection.axes) != teacher.dim:
        return 0
    words = min(len(base.vocabulary), _PROBE_VOCABULARY)
    rows = np.random.default_rng(0).integers(words, size=(_PROBES, _PROBE_WORDS))
    texts = [[*map(base.vocabulary.word, text)] for text in rows.tolist()]
    vectors = teacher.encode([*map(" ".join, texts)]).vectors
    targets = projection.project(vectors, projection.text_centre)
    sums = base.vectors[rows.ravel()].reshape(*rows.shape, -1).sum(1)
    return float(cosines(sums, targets[:, : base.dim]).mean())
