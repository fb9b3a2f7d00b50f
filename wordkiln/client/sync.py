"""Making an index match a folder, by sending the documents of the files that differ."""

import hashlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson

from wordkiln.core.context import JobContext, Source
from wordkiln.errors import InvalidInput, TrainingWarning
from wordkiln.jobs.staging.document_names import name_documents
from wordkiln.readers.batches import Batch
from wordkiln.readers.documents import DocumentReader
from wordkiln.readers.file_types import format_named, is_site_asset
from wordkiln.readers.parsers.results import Outline
from wordkiln.readers.skipped import NothingRead
from wordkiln.runtime.paths import file_of, files_by_source
from wordkiln.search.spec import IndexJob
from wordkiln.search.writes import MAX_WRITTEN, file_hash
from wordkiln.storage.folder import digest

_BATCH_BYTES, _BATCH_DOCUMENTS = 2**20, 1000

Stamp = tuple[int, int, int]
"""A file's size, and when its content and its entry last changed."""


class Folder:
    """A folder's files. It remembers their hashes, and reads a file again only if it changed."""

    def __init__(self, path: Path, skip: Path | None) -> None:
        self.path, self._skip = path, skip
        self._files: dict[str, tuple[Stamp, Source]] = {}

    @property
    def sources(self) -> dict[str, Source]:
        return {name: source for name, (_, source) in self._files.items()}

    def scan(self) -> bool:
        """List the files again, and return whether any was added, changed or removed."""
        if not self.path.is_dir():
            raise InvalidInput(f"There is no folder {self.path}, so the index was left as it is.")
        paths = name_documents(files_by_source(self.path, self._skip), set())
        has_html = "html" in map(format_named, paths)
        before, files = self.sources, {}
        for name, path in paths.items():
            if not (has_html and is_site_asset(name)):
                status = path.stat()
                stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
                known = self._files.get(name)
                is_same = known and known[0] == stamp
                files[name] = (
                    known if known and is_same else (stamp, Source(name, path, digest(path).sha256))
                )
        self._files = files
        return self.sources != before


def folder_job(info: dict[str, Any]) -> IndexJob:
    """Return the job that says how an index's files are read, or refuse an index of records."""
    job = IndexJob.model_validate(info["spec"]) if info["kind"] == "index" else None
    if not job or job.read.id_field != "file":
        raise InvalidInput(
            f"{info['model']} is not an index of a folder's files, so syncing would replace all of "
            "it. Sync under a new name, or build it with `wordkiln index NAME FOLDER`."
        )
    return job


def differences(
    sources: dict[str, Source], hashes: dict[str, int], job: IndexJob
) -> Iterator[dict[str, Any]]:
    """Yield the writes that turn an index with these hashes into one of these files.

    A file that can no longer be read keeps its documents.
    """
    held: dict[str, set[int]] = {}
    for id_, own in hashes.items():
        held.setdefault(file_of(id_), set()).add(own)
    changed = [name for name, own in sources.items() if held.get(name) != {file_hash(own.sha256)}]
    found, parsed, size = set[str](), [], 0
    for document in _documents(changed, sources, job):
        found.add(document["id"])
        if hashes.get(document["id"]) != file_hash(document["sha256"]):
            parsed.append(document)
            size += len(document["text"])
        if size > _BATCH_BYTES or len(parsed) == _BATCH_DOCUMENTS:
            yield {"parsed": parsed}
            parsed, size = [], 0
    read = {*map(file_of, found)} | {name for name in changed if _is_blank(sources[name].path)}
    kept = sources.keys() - read
    stale = [id_ for id_ in hashes if id_ not in found and file_of(id_) not in kept]
    if not found and len(stale) == len(hashes):
        raise InvalidInput("The folder has no document to read, so the index was left as it is.")
    yield {"parsed": parsed, "remove": stale[:MAX_WRITTEN]}
    for start in range(MAX_WRITTEN, len(stale), MAX_WRITTEN):
        yield {"remove": stale[start : start + MAX_WRITTEN]}


def _is_blank(path: Path) -> bool:
    return path.stat().st_size < _BATCH_BYTES and not path.read_bytes().strip()


def _documents(
    names: list[str], sources: dict[str, Source], job: IndexJob
) -> Iterator[dict[str, Any]]:
    if not names:
        return
    # The reader takes a model's name off the start of the files' names.
    job = job.model_copy(update={"model": "", "files": names})
    with TemporaryDirectory(prefix="wordkiln-") as scratch:
        context = JobContext(sources, Path(scratch))
        try:
            for batch in DocumentReader(job, context).batches():
                yield from _as_parsed(batch, sources.get(batch.file))
        except NothingRead as refusal:
            context.monitor.warn(refusal.message)
    for message in context.monitor.warnings:
        warnings.warn(message, TrainingWarning, stacklevel=2)


def _as_parsed(batch: Batch, source: Source | None) -> Iterator[dict[str, Any]]:
    for at, document in enumerate(batch):
        outline = batch.outlines[at] if batch.outlines else None
        title, sections = outline or Outline(None, [])
        own: dict[str, Any] = {
            "id": document.id,
            "text": document.text,
            "title": title,
            "fields": document.fields,
        }
        own["sections"] = [*map(tuple, sections)]
        # A file inside an archive has no hash of its own.
        yield own | {"sha256": source.sha256 if source else _hash_of(own)}


def _hash_of(document: dict[str, Any]) -> str:
    return hashlib.sha256(orjson.dumps(document, str)).hexdigest()
