"""Naming a job's local files as uploads."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wordkiln.core.refs import is_ref
from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.core.specs.job import AUTO, LEARN
from wordkiln.encoders.pretrained import sources
from wordkiln.encoders.pretrained.libraries import blaming
from wordkiln.errors import InvalidInput
from wordkiln.jobs.staging.document_names import file_names, name_documents
from wordkiln.jobs.staging.encoder import local_encoder, pack_encoder
from wordkiln.jobs.staging.texts import write_texts
from wordkiln.registry import ALGORITHMS
from wordkiln.runtime.paths import Sources, files_by_source, find_files, name_uploads
from wordkiln.storage.archive import write_version_tar
from wordkiln.storage.folder import MANIFEST, StoredVersion, digest, open_verified_version

Fields = Mapping[str, Any]
Items = Iterable[Any] | None


@dataclass
class Staging:
    scratch: Path
    """The folder for the files that are made for the job."""
    prefix: str = ""
    """The prefix of the names of the job's own files."""
    skip: Path | None = None
    """A folder that is never searched."""
    is_uploaded: Callable[[str], bool] | None = None
    """Whether the server already has a file of this name. A job in this process has no server."""
    open_base: Callable[[], Any] | None = None
    """Returns the job's base as a model. An index names its files as its base did."""
    uploads: dict[str, Path] = field(default_factory=dict)
    encoder: StoredVersion | None = None
    """The encoder model that a job in this process was given."""

    def job(
        self, fields: Fields, files: Sources | None, texts: Items, labels: Items, ids: Items
    ) -> dict[str, Any]:
        """Return the job's fields, with the names in `uploads` wherever they had local files or
        texts."""
        spec: dict[str, Any] = plain(fields)
        params = spec.get("params", {})
        if spec.get("algorithm") == "encoder" and isinstance(params, Mapping):
            if params.get("encoder") is None:
                source, files = _one_source(files), None
                spec["params"] = params = {**params, "encoder": source}
            files = () if files is None and texts is None else files
        if texts is not None:
            if files is not None:
                raise InvalidInput("Give texts or files, but not both.", param="files")
            path = self.scratch / "texts.jsonl"
            spec |= write_texts(path, spec, texts, labels, ids)
            named = name_uploads([path])
        elif labels is not None or ids is not None:
            raise InvalidInput(
                "labels and ids go with texts. For files, set read.label_field or read.id_field.",
                param="labels" if labels is not None else "ids",
            )
        elif files is None and not spec.get("base"):
            raise InvalidInput("There is nothing to train on; give texts or files.", param="texts")
        elif spec.get("algorithm") == "index" and files:
            known = file_names(self.open_base()) if self.open_base and spec.get("base") else set()
            named = name_documents(files_by_source(files, self.skip), known)
        else:
            named = name_uploads(find_files(() if files is None else files, skip=self.skip))
        self.uploads |= {self.prefix + name: path for name, path in named.items()}
        spec["files"] = list(self.uploads)
        if isinstance(spec.get("evaluation"), Mapping):
            spec["evaluation"] = stage_evaluation(spec["evaluation"], self.uploads, self.skip)
        key = _encoder_param(spec)
        if isinstance(params := spec.get("params"), Mapping) and params.get(key) is not None:
            with blaming(f"params.{key}"):
                spec["params"] = {**params, key: self._encoder(params[key])}
        return spec

    def _encoder(self, given: Any) -> str:
        """Return the name that the job has for an encoder, and stage what a server lacks."""
        if isinstance(given, StoredVersion):
            return self._stage_version(given)
        if isinstance(given, str) and given == AUTO:
            return AUTO
        if path := local_encoder(given):
            if not (path / MANIFEST).is_file():
                return self._stage_path(path, *name_uploads([path]))
            return self._stage_version(open_verified_version(path, str(path)))
        name = os.fspath(given)
        if self.is_uploaded and isinstance(given, str) and (is_ref(name) or self.is_uploaded(name)):
            return given
        # A repository keeps its own name, so that it is fetched and sent only once.
        self.uploads[name] = self._packed(sources.download(name))
        return str(name)

    def _stage_version(self, version: StoredVersion) -> str:
        if not self.is_uploaded:
            self.encoder = version
            return "model"
        with (path := self.scratch / "encoder.tar").open("wb") as file:
            file.writelines(write_version_tar(version))
        return self._stage_path(path, "model")

    def _stage_path(self, path: Path, label: str) -> str:
        """Name an upload after its content, so that the same encoder is never sent twice."""
        path = self._packed(path)
        folder = f"encoders/{digest(path).sha256[:16]}" if self.is_uploaded else "encoders"
        name = f"{folder}/{label[:200]}"
        if not (self.is_uploaded and self.is_uploaded(name)):
            self.uploads[name] = path
        return name

    def _packed(self, path: Path) -> Path:
        is_sent = self.is_uploaded and path.is_dir()
        return pack_encoder(path, self.scratch / "encoder.zip") if is_sent else path


def _one_source(files: Any) -> Any:
    """Return the source of an `encoder` job that has it in place of its files."""
    listed = files if isinstance(files, list | tuple) else [] if files is None else [files]
    if len(listed) > 1:
        raise InvalidInput("An encoder has one source; give its whole folder.", param="files")
    return listed[0] if listed else AUTO


def plain(value: Any) -> Any:
    """Return a copy of a job's fields, with NumPy's and pandas' values made plain."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(plain, value)]
    return plain(value.tolist()) if hasattr(value, "tolist") else value


def _encoder_param(spec: Fields) -> str | None:
    """Return the name of the job's parameter that holds an encoder source, if it has one."""
    if not (job := ALGORITHMS.get(str(spec.get("algorithm")))):
        return None
    name = job.encoder_field.removeprefix("params.")
    params: Any = job.model_fields["params"].annotation
    return name if name in params.model_fields else None


def stage_evaluation(fields: Fields, uploads: dict[str, Path], skip: Path | None) -> dict[str, Any]:
    """Return an evaluation that names uploads instead of paths. They are added to `uploads`."""
    spec: dict[str, Any] = plain(fields)
    places: list[tuple[Any, str, bool, list[Path]]] = []
    for path in EvaluationSpec.file_fields:
        outer, _, name = path.rpartition(".")
        holder = spec.get(outer) if outer else spec
        if isinstance(holder, dict) and name in holder:
            places.append((holder, name, bool(outer), find_files(holder[name] or (), skip=skip)))
    names = {}
    for name, file in name_uploads([file for *_, found in places for file in found]).items():
        # A file of questions may be named like one of the job's own.
        names[file] = name if uploads.get(name, file) == file else f"evaluation/{name}"
        uploads[names[file]] = file
    for holder, name, is_single, found in places:
        listed = [names[file] for file in found]
        holder[name] = listed[0] if is_single and len(listed) == 1 else listed
    return spec


def with_versions_named(fields: Fields, name: Callable[[str, Any], Any]) -> dict[str, Any]:
    """Return the fields, with `name(field, value)` for each value that stands for a version.

    The field is `encoder` for an encoder that is given as a model. `Staging` takes its version.
    """
    named = dict(fields)
    for key in ("base", "align_to"):
        if named.get(key) is not None and (key, named[key]) != ("align_to", AUTO):
            named[key] = name(key, named[key])
    params = named.get("params")
    if isinstance(params, Mapping) and params.get("vectors") not in (None, LEARN):
        named["params"] = {**params, "vectors": name("params.vectors", params["vectors"])}
    own = _encoder_param(named)
    if isinstance(params, Mapping) and not isinstance(params.get(own), str | os.PathLike | None):
        named["params"] = {**named["params"], own: name("encoder", params[own])}
    return named
