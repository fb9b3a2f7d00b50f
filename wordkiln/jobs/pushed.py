"""Importing a version that was made elsewhere. Nothing in it is trusted until it is checked."""

from pathlib import Path
from tempfile import mkdtemp

from wordkiln.core.context import Built, JobContext, Progress, Source
from wordkiln.errors import DamagedVersion, InvalidInput
from wordkiln.jobs.checks import GRAPH, checked_version
from wordkiln.runtime.resources import available_cores
from wordkiln.storage.archive import unpack_version
from wordkiln.storage.folder import StoredVersion, open_version, verify_version
from wordkiln.training.embeddings import stored_vectors
from wordkiln.training.embeddings.pushed import place_pushed
from wordkiln.training.ivf.build import index_words
from wordkiln.words.spec.importing import ImportJob

_JOB_FIELDS = {
    *("model", "algorithm", "files", "params"),
    *("alias", "align_to", "evaluation", "gate", "notify"),
}


def import_version(job: ImportJob, source: Source, context: JobContext) -> Built:
    """Return the version in a tar archive, with its own kind, algorithm, settings and metrics."""
    _refuse_changes(job)
    context.monitor.report(Progress("checking", 0))
    folder = Path(mkdtemp(dir=context.scratch))
    try:
        unpack_version(source.path, folder)
        version = open_version(folder, "it")
        verify_version(version)
        arrays = {name: array for name, array in version.arrays.items() if name not in GRAPH}
        version = checked_version(StoredVersion.in_memory("it", version.manifest, arrays))
    except (InvalidInput, DamagedVersion) as error:
        raise InvalidInput(f"Cannot import {source.name}: {error}", param="files") from error
    manifest = version.manifest
    metrics = {
        name: each for name, each in manifest.metrics.items() if name != stored_vectors.METRIC
    }
    if "graph.npy" in manifest.files and manifest.kind == "words":
        index, recalls = index_words(arrays, available_cores(), context.monitor)
        arrays, metrics = arrays | index, metrics | recalls
    if manifest.kind == "words" and (context.align_to or context.replaces):
        placed = place_pushed(StoredVersion.in_memory("it", manifest, arrays), context)
        arrays, metrics = placed.arrays, metrics | placed.metrics
    elif context.align_to:
        raise InvalidInput(
            f"{source.name} holds no word vectors; remove align_to.", param="align_to"
        )
    kept = manifest.model_dump(exclude={"files", "created", "metrics", "format_version"})
    return Built(arrays, manifest.dim, manifest.vocab_size, metrics | {"origin": "pushed"}, kept)


def _refuse_changes(job: ImportJob) -> None:
    given = job.model_dump(exclude_defaults=True)
    unused = [*sorted(given.keys() - _JOB_FIELDS)]
    unused += [f"params.{name}" for name in given.get("params", {}) if name != "format"]
    if unused:
        raise InvalidInput(
            f"A Wordkiln version is imported as it is, so {unused[0]} does not apply; remove it.",
            param=unused[0],
        )
