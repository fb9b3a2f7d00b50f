"""Naming a job's local files as uploads."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wordkiln.core.specs.evaluation import EvaluationSpec
from wordkiln.core.specs.job import AUTO, LEARN
from wordkiln.errors import InvalidInput
from wordkiln.jobs.staging.teacher import download_teacher, local_teacher, pack_teacher
from wordkiln.jobs.staging.texts import write_texts
from wordkiln.registry import ALGORITHMS
from wordkiln.runtime.paths import Sources, find_files, name_uploads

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
    is_uploaded: Callable[[str], bool] = lambda name: False
    """Whether the server already has a file of this name."""
    uploads: dict[str, Path] = field(default_factory=dict)

    def job(
        self, fields: Fields, files: Sources | None, texts: Items, labels: Items, ids: Items
    ) -> dict[str, Any]:
        """Return the job's fields, with the names in `uploads` wherever they had local files or
        texts."""
        spec: dict[str, Any] = plain(fields)
        if texts is not None:
            if files is not None:
                raise InvalidInput("Give texts or files, but not both.", param="files")
            path = self.scratch / "texts.jsonl"
            spec |= write_texts(path, spec, texts, labels, ids)
            paths = [path]
        elif labels is not None or ids is not None:
            raise InvalidInput(
                "labels and ids go with texts. For files, set read.label_field or read.id_field.",
                param="labels" if labels is not None else "ids",
            )
        elif files is None and not spec.get("base"):
            raise InvalidInput("There is nothing to train on; give texts or files.", param="texts")
        else:
            paths = find_files(() if files is None else files, skip=self.skip)
        self.uploads |= name_uploads(paths, self.prefix)
        spec["files"] = list(self.uploads)
        if isinstance(spec.get("evaluation"), Mapping):
            spec["evaluation"] = stage_evaluation(spec["evaluation"], self.uploads, self.skip)
        params = spec.get("params")
        if isinstance(params, Mapping) and "teacher" in params and _has_teacher(spec):
            spec["params"] = {**params, "teacher": self._teacher(params["teacher"])}
        return spec

    def _teacher(self, given: Any) -> str:
        """Return the teacher's name as an upload.

        A repository keeps its name, so it is sent once.
        """
        if path := local_teacher(given):
            [name] = name_uploads([path], f"{self.prefix}teacher/")
        elif isinstance(given, str) and self.is_uploaded(given):
            return given
        else:
            name, path = given, download_teacher(given)
        if path.is_dir():
            path = pack_teacher(path, str(given), self.scratch / "teacher.zip")
        self.uploads[name] = path
        return name


def plain(value: Any) -> Any:
    """Return a copy of a job's fields, with NumPy's and pandas' values made plain."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(plain, value)]
    return plain(value.tolist()) if hasattr(value, "tolist") else value


def _has_teacher(spec: Fields) -> bool:
    job = ALGORITHMS.get(str(spec.get("algorithm")))
    params: Any = job and job.model_fields["params"].annotation
    return bool(params) and "teacher" in params.model_fields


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


def with_versions_named(fields: Fields, name: Callable[[str, Any], str]) -> dict[str, Any]:
    """Return the fields, with `name(field, value)` for each value that stands for a version."""
    named = dict(fields)
    for key in ("base", "align_to"):
        if named.get(key) is not None and (key, named[key]) != ("align_to", AUTO):
            named[key] = name(key, named[key])
    params = named.get("params")
    if isinstance(params, Mapping) and params.get("vectors") not in (None, LEARN):
        named["params"] = {**params, "vectors": name("params.vectors", params["vectors"])}
    return named
