"""Making a version from a file of vectors, or a classifier, that another tool wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from wordkiln.classify.fasttext_file import classifier_arrays
from wordkiln.core.context import Built, JobContext, Monitor, Progress, Source
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.jobs.pushed import import_version
from wordkiln.readers.unpack import Member, members
from wordkiln.storage.archive import holds_version
from wordkiln.storage.vector_formats import column_format
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.training.embeddings.stages import finish_words
from wordkiln.training.embeddings.trained import Trained
from wordkiln.words.formats.columns import read_columns
from wordkiln.words.formats.matrix import BLOCK_BYTES
from wordkiln.words.formats.reading import holds_vectors, read_vectors
from wordkiln.words.formats.vector_file import VectorFile
from wordkiln.words.spec.importing import ImportJob

_NAMES_SHOWN = 10


def build(job: ImportJob, context: JobContext) -> Built:
    source = context.sources[job.files[0]]
    if job.params.format == "wordkiln" or (
        job.params.format == "auto" and holds_version(source.path)
    ):
        return import_version(job, source, context)
    name, found, file = _read(job, source, context)
    for warning in file.warnings:
        context.monitor.warn(f"{name}: {warning}")
    trained = Trained(
        Vocabulary.build(file.words, file.counts),
        np.asarray(file.vectors),
        TextPipeline(job.text),
        file.subwords,
        metrics={"import": {"format": found}},
    )
    if file.supervised is None:
        return finish_words(job, trained, context)
    if context.align_to:
        raise InvalidInput(f"{name} is a classifier; remove align_to.", param="align_to")
    built = finish_words(job, trained, replace(context, replaces=None))
    return replace(
        built,
        arrays={**built.arrays, **classifier_arrays(file.supervised, job.read.encoding)},
        metrics=built.metrics | {"labels": len(file.supervised.label_counts)},
        manifest=built.manifest | {"kind": "classifier"},
    )


def _read(job: ImportJob, source: Source, context: JobContext) -> tuple[str, str, VectorFile]:
    """Return the name, the format and the content of the file, or of its one member with
    vectors."""
    if columns := column_format(source.path):
        with _naming(source.name):
            file = read_columns(source.path, columns, job.params, context.max_unpacked_bytes)
        return source.name, columns, file
    chosen = _choose_member(job, context)
    return next(
        _read_member(member, job, context.monitor)
        for member in _members(job, context)
        if member.name == chosen
    )


def _read_member(member: Member, job: ImportJob, monitor: Monitor) -> tuple[str, str, VectorFile]:
    with _naming(member.name):
        return member.name, *read_vectors(_blocks(member, monitor), job.params, job.read.encoding)


@contextmanager
def _naming(file: str) -> Iterator[None]:
    try:
        yield
    except (InvalidInput, TooLarge) as error:
        message = f"Cannot import {file}: {error.message}"
        raise type(error)(message, param=error.param or "files") from error


def _choose_member(job: ImportJob, context: JobContext) -> str:
    """Return the only file, or the only one in an archive that holds vectors."""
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
