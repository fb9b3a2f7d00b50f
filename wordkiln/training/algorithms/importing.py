"""Making a version from a file of vectors that another tool wrote."""

from collections.abc import Iterator

from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.formats.matrix import BLOCK_BYTES
from wordkiln.formats.reading import holds_vectors, read_vectors
from wordkiln.formats.version_tar import holds_version
from wordkiln.specs.algorithms.importing import ImportJob
from wordkiln.text.pipeline import TextPipeline
from wordkiln.training.context import Built, JobContext, Monitor, Progress
from wordkiln.training.pushed import import_version
from wordkiln.training.readers.unpack import Member, members
from wordkiln.training.words.stages import finish_words
from wordkiln.training.words.trained import Trained
from wordkiln.vectors.vocabulary import Vocabulary

_NAMES_SHOWN = 10


def build(job: ImportJob, context: JobContext) -> Built:
    source = context.sources[job.files[0]]
    if job.params.format == "wordkiln" or (
        job.params.format == "auto" and holds_version(source.path)
    ):
        return import_version(job, source, context)
    chosen = _choose_member(job, context)
    trained = next(
        _import(member, job, context.monitor)
        for member in _members(job, context)
        if member.name == chosen
    )
    return finish_words(job, trained, context)


def _import(member: Member, job: ImportJob, monitor: Monitor) -> Trained:
    try:
        found, file = read_vectors(_blocks(member, monitor), job.params, job.read.encoding)
    except (InvalidInput, TooLarge) as error:
        message = f"Cannot import {member.name}: {error.message}"
        raise type(error)(message, param=error.param or "files") from error
    for warning in file.warnings:
        monitor.warn(f"{member.name}: {warning}")
    return Trained(
        Vocabulary.build(file.words, file.counts),
        file.vectors,
        TextPipeline(job.text),
        file.subwords,
        metrics={"import": {"format": found}},
    )


def _choose_member(job: ImportJob, context: JobContext) -> str:
    """The only file, or the only one in an archive that holds vectors: a README is passed over."""
    names = [member.name for member in _members(job, context)]
    if len(names) == 1:
        return names[0]
    usable = [
        member.name
        for member in _members(job, context)
        if holds_vectors(_blocks(member, context.monitor), job.read.encoding)
    ]
    if len(usable) == 1:
        return usable[0]
    archive = context.sources[job.files[0]].name
    listed = [name.removeprefix(f"{archive}/") for name in (usable or names)[:_NAMES_SHOWN]]
    raise InvalidInput(
        f"{archive} holds {len(usable)} files of vectors, and an import reads one. Set "
        f"read.member to one of: {', '.join(listed)}.",
        param="read.member",
    )


def _members(job: ImportJob, context: JobContext) -> Iterator[Member]:
    return members(context.sources[job.files[0]], job.read.member, context.max_unpacked_bytes)


def _blocks(member: Member, monitor: Monitor) -> Iterator[bytes]:
    while block := member.stream.read(BLOCK_BYTES):
        monitor.report(Progress("importing", member.fraction()))
        yield block
