"""From the source that a job names to a loaded encoder."""

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

from wordkiln.core.context import JobContext, Progress, Source
from wordkiln.core.specs.job import AUTO, Job
from wordkiln.encoders.copies import held_encoder
from wordkiln.encoders.pretrained import sources
from wordkiln.encoders.pretrained.encoder import Encoder, open_encoder
from wordkiln.encoders.pretrained.layout import needed_files
from wordkiln.encoders.pretrained.libraries import blaming
from wordkiln.encoders.pretrained.prepare import prepare
from wordkiln.encoders.pretrained.stored import PoolingMode, StoredEncoder
from wordkiln.encoders.spec.encoder import EncoderSettings
from wordkiln.encoders.train.archive import unpack_encoder
from wordkiln.encoders.train.language import is_english
from wordkiln.errors import DamagedVersion, InvalidInput
from wordkiln.storage.archive import holds_version, unpack_version
from wordkiln.storage.folder import StoredVersion, open_version, verify_version
from wordkiln.text.streams import DOCUMENT_END
from wordkiln.training.corpus.language import sample_text
from wordkiln.training.memory import require_memory

# Preparing holds the weights as they were read, in the graph, and in ONNX Runtime.
_COPIES_IN_MEMORY = 3


def job_encoder(
    job: Job, context: JobContext, texts: Sequence[str] | None = None
) -> Encoder | None:
    """Return the encoder that a job's parameters name, or None if they name none.

    `auto` chooses by `texts`, or else by a sample of the job's files. The base's copy is used for
    `auto` and for the base's own source, unless the job has brought that source again.
    """
    if not (name := job.encoder_source):
        return None
    base, is_brought = context.base, context.encoder or name in context.sources
    encoder = None
    if base and not is_brought and name in (AUTO, base.manifest.spec["params"].get("encoder")):
        encoder = held_encoder(base.arrays)
    return encoder or load_encoder(job, context, EncoderSettings(), texts)


def load_encoder(
    job: Job,
    context: JobContext,
    settings: EncoderSettings,
    texts: Sequence[str] | None = None,
    usual_pooling: PoolingMode | None = None,
) -> Encoder:
    """Load a job's source with these overrides. `usual_pooling` is for files that state none."""
    name = job.encoder_source or AUTO
    with blaming(job.encoder_field):
        found = context.encoder or _find(name, job, context, texts)
        context.monitor.report(Progress("loading encoder", 0))
        if isinstance(found, StoredVersion):
            return _from_version(found, settings)
        size = sum((found / file).stat().st_size for file in needed_files(found))
        require_memory(_COPIES_IN_MEMORY * size, "Choose a smaller encoder")
        stored = prepare(
            found,
            settings.precision or "int8",
            pooling=settings.pooling,
            usual_pooling=usual_pooling,
            prompts=sources.published_prompts(name) | settings.prompts,
            max_tokens=settings.max_tokens,
        )
        return open_encoder(stored)


def _find(
    name: str, job: Job, context: JobContext, texts: Sequence[str] | None
) -> Path | StoredVersion:
    if name != AUTO and (source := context.sources.get(name)):
        return source.path if source.path.is_dir() else _unpack(source, context)
    if name == AUTO:
        name = sources.built_in(_language(job, context, texts)).repository
    context.monitor.report(Progress("fetching encoder", 0))
    if name not in sources.BUILT_IN:
        raise InvalidInput(f"There is no encoder {name}. Upload it, or choose auto.")
    return sources.download_built_in(sources.BUILT_IN[name])


def _language(job: Job, context: JobContext, texts: Sequence[str] | None) -> str:
    if texts is None:
        sample = sample_text(job, context) if job.uploads["files"] else ""
        texts = re.split(f"[\n{DOCUMENT_END}]", sample)
    return "english" if is_english(texts) else "other"


def _unpack(source: Source, context: JobContext) -> Path | StoredVersion:
    folder = Path(mkdtemp(dir=context.scratch))
    if not holds_version(source.path):
        return unpack_encoder(source, folder, context)
    unpack_version(source.path, folder)
    try:
        verify_version(version := open_version(folder, source.name))
    except DamagedVersion as error:
        raise InvalidInput(error.message) from error
    return version


def _from_version(version: StoredVersion, settings: EncoderSettings) -> Encoder:
    """Return a version's encoder, with the overrides that leave its weights as they are."""
    encoder = held_encoder(version.arrays) if version.manifest.kind == "encoder" else None
    if encoder is None:
        raise InvalidInput(f"{version.name} is of the kind {version.manifest.kind}, not encoder.")
    config = encoder.config
    fixed = {
        "precision": settings.precision not in (None, config.precision),
        "pooling": bool(settings.pooling) and not config.pooling,
        "max_tokens": (settings.max_tokens or 0) > config.max_tokens,
    }
    for name in filter(fixed.get, fixed):
        raise InvalidInput(
            f"{version.name} has fixed its {name}. Leave {name} out, or give the encoder's folder "
            "or repository.",
            param=f"params.{name}",
        )
    changes = {
        "pooling": [settings.pooling] if settings.pooling else [*config.pooling],
        "prompts": config.prompts.model_dump() | settings.prompts,
        "max_tokens": settings.max_tokens or config.max_tokens,
    }
    return open_encoder(StoredEncoder(encoder.stored.config | changes, encoder.stored.arrays))
