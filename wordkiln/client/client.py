"""`Client`: training, promoting and finding the models of one server."""

import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import orjson

from wordkiln.client.connection import Connection, route
from wordkiln.client.file_body import FileBody
from wordkiln.client.jobs import (
    Job,
    JobCancelled,
    JobFailed,
    State,
    with_explicit_bounds,
)
from wordkiln.client.polling import Pace
from wordkiln.client.remote_model import RemoteModel
from wordkiln.errors import InvalidInput, NotFound, Unavailable
from wordkiln.jobs.staging.job import Staging, plain, stage_evaluation, with_versions_named
from wordkiln.jobs.staging.texts import write_request
from wordkiln.model import AnyModel, Model, load
from wordkiln.readers.json_lines import as_json_line
from wordkiln.registry import parse_job
from wordkiln.runtime.paths import PathLike, Sources
from wordkiln.service.settings import Settings
from wordkiln.storage.folder import StoredVersion

if TYPE_CHECKING:
    from wordkiln.client.sync import Folder

OnUpload = Callable[[int, int], None]
"""A callback that gets the bytes sent so far and the total."""

_TIMEOUT_SECONDS = 60.0


class Client:
    """A Wordkiln server. Errors are raised as the classes in `wordkiln.errors`.

    `url` defaults to WORDKILN_URL. `key` defaults to WORDKILN_ADMIN_KEY, then to the key in the
    data folder (for a server on this machine only), then to WORDKILN_READ_KEY. A request that is
    refused with 429 is sent again, up to `retries` times. A pickle holds no key, so an
    unpickled client looks for one in those places.

    >>> with wordkiln.Client(client.url) as reader:
    ...     "king" in reader.model("wiki")
    True
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float | None = 120.0,
        retries: int = 8,
        batch_size: int = 1000,
    ) -> None:
        self._connection = Connection(url, key, timeout=timeout, retries=retries)
        self._batch_size = max(1, batch_size)
        self._data_dir = Settings().data_dir
        self.url = self._connection.url

    def close(self) -> None:
        """Close the connections. A `with` block does this too.

        >>> wordkiln.Client().close()
        """
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Models

    def model(self, ref: str) -> RemoteModel:
        """Return the version that `ref` names, to query. An alias is looked up anew for each query.

        >>> client.model("wiki@live").dim
        4
        """
        return RemoteModel(self._connection, ref, self._batch_size)

    def models(self) -> list[dict[str, Any]]:
        """Return every model, described by its live version.

        >>> "wiki" in [found["id"] for found in client.models()]
        True
        """
        return self._list("/v1/models")

    def versions(self, model: str) -> list[dict[str, Any]]:
        """Return every version of a model, oldest first.

        >>> [found["version"] for found in client.versions("wiki")]
        [1]
        """
        return self._list(route("/v1/models/{}/versions", model))

    def promote(self, model: str, version: int, alias: str = "live") -> dict[str, Any]:
        """Point an alias at a version, newer or older. The reply names the `previous` one.

        >>> client.promote("wiki", 1, "staging")["version"]
        1
        """
        path = route("/v1/admin/models/{}/aliases/{}", model, alias)
        return dict(self._connection.json("PUT", path, {"version": version}))

    def delete_alias(self, model: str, alias: str) -> None:
        """Remove an alias. Its version stays.

        >>> _ = client.promote("wiki", 1, "trial")
        >>> client.delete_alias("wiki", "trial")
        """
        self._connection.json("DELETE", route("/v1/admin/models/{}/aliases/{}", model, alias))

    def delete_version(self, model: str, version: int) -> None:
        """Remove a version that no alias points at.

        >>> client.delete_version("draft", client.push("draft", model, None).version)
        """
        self._connection.json("DELETE", route("/v1/admin/models/{}/versions/{}", model, version))

    def delete_model(self, model: str) -> None:
        """Remove a model, with its versions and aliases.

        >>> client.delete_model(client.push("old", model).model)
        """
        self._connection.json("DELETE", route("/v1/admin/models/{}", model))

    # Documents

    def update(
        self,
        name: str,
        documents: Iterable[Any] | None = None,
        remove: Iterable[Any] | None = None,
        *,
        alias: str = "live",
    ) -> dict[str, Any]:
        """Add or replace an index's documents, and remove others. All are then durable and served.

        A document is a record, as in `train`. The reply has the new `version`, and the counts.

        >>> _ = client.train("shop", algorithm="index", texts=["a red hat"], ids=["hat"])
        >>> client.update("shop", [{"id": "cap", "text": "a red cap"}], remove=["hat"])
        {'model': 'shop', 'version': 2, 'added': 1, 'replaced': 0, 'removed': 1}
        """
        request = write_request(documents, remove, alias=alias)
        records = [
            orjson.Fragment(
                as_json_line(
                    dict(own) if isinstance(own, Mapping) else own, f"documents[{at}]", "documents"
                )
            )
            for at, own in enumerate(request.documents)
        ]
        return self._write(name, {"documents": records, "remove": request.remove, "alias": alias})

    def sync(self, name: str, folder: PathLike, *, alias: str = "live") -> dict[str, Any]:
        """Make an index match a folder of documents, and reply as `update` does.

        Only the files whose content differs are read. If there is no such index, a job builds it.

        >>> Path("pages").mkdir()
        >>> _ = Path("pages/hats.md").write_text("# Hats\\nA red hat")
        >>> client.sync("pages", "pages")["added"], client.sync("pages", "pages")["added"]
        (1, 0)
        """
        files = self._folder(folder)
        files.scan()
        return self._sync(name, files, alias)

    def _folder(self, path: PathLike) -> "Folder":
        from wordkiln.client.sync import Folder  # Reading files needs Numba.

        return Folder(Path(path).expanduser(), self._data_dir)

    def _sync(self, name: str, folder: "Folder", alias: str) -> dict[str, Any]:
        from wordkiln.client.sync import differences, folder_job

        done: dict[str, Any] = {
            "model": name,
            "version": 0,
            "added": 0,
            "replaced": 0,
            "removed": 0,
        }
        try:
            info = self.model(f"{name}@{alias}").info()
        except NotFound:
            built = self.train(name, folder.path, "index", alias=alias, read={"id_field": "file"})
            return done | {"version": built.version, "added": (built.metrics or {})["documents"]}
        job, hashes = folder_job(info), dict[str, int]()
        path = route("/v1/admin/models/{}/file-hashes", f"{name}@{info['version']}")
        while len(hashes) < info["length"]:
            page = self._connection.json("GET", path, params={"offset": len(hashes)})["data"]
            hashes |= {id_: int(own, 16) for id_, own in page.items()}
        for write in differences(folder.sources, hashes, job):
            reply = self._write(name, write | {"alias": alias})
            done = reply | {key: done[key] + reply[key] for key in ("added", "replaced", "removed")}
        return done

    def _write(self, name: str, body: dict[str, Any]) -> dict[str, Any]:
        return dict(
            self._connection.json("POST", route("/v1/admin/models/{}/documents", name), body)
        )

    # Training

    def train(
        self,
        model: str,
        files: Sources | None = None,
        algorithm: str = "word2vec",
        *,
        texts: Iterable[Any] | None = None,
        labels: Iterable[Any] | None = None,
        ids: Iterable[Any] | None = None,
        wait: bool = True,
        on_upload: OnUpload | None = None,
        **fields: Any,
    ) -> Job:
        """Upload files, folders and patterns, or else `texts`, and wait for a job on them.

        `texts`, `labels` and `ids` are as in `wordkiln.train`. `fields` are the rest of the job,
        such as `params`. Those in `evaluation` name local files.

        >>> client.train("notes", texts=["the king", "the queen"], algorithm="tfidf").state
        'succeeded'
        """
        fields = with_versions_named(fields | {"model": model, "algorithm": algorithm}, _ref_of)
        with TemporaryDirectory(prefix="wordkiln-") as folder:
            scratch = Path(folder)
            # The model's name keeps apart two trainings that each upload their own corpus.txt.
            prefix = f"{model}/" if texts is None else f"{model}/{uuid.uuid4().hex[:8]}/"
            base = partial(self.model, fields.get("base", ""))
            staging = Staging(scratch, prefix, self._data_dir, self._has_file, base)
            spec = staging.job(fields, files, texts, labels, ids)
            parse_job(spec)  # Refuse what the server would, before any file is sent for it.
            self._upload_all(staging.uploads, on_upload)
            try:
                job = self.submit(spec)
            finally:
                if texts is not None:  # A queued job keeps the content, and nobody needs the name.
                    self.delete_file(spec["files"][0])
        return self.wait(job.id) if wait else job

    def evaluate(
        self, ref: str, *, wait: bool = True, on_upload: OnUpload | None = None, **fields: Any
    ) -> Job:
        """Score a version on local files. `fields` are those of a job's `evaluation`.

        >>> _ = Path("pairs.txt").write_text("king queen 8\\nriver lake 9\\nking lake 1\\n")
        >>> client.evaluate("wiki", pairs="pairs.txt").metrics["evaluation"]["pairs.txt"]["covered"]
        3
        """
        uploads: dict[str, Path] = {}
        spec = stage_evaluation(fields, uploads, self._data_dir)
        self._upload_all(uploads, on_upload)
        job = self._job("POST", route("/v1/admin/models/{}/evaluations", ref), spec)
        return self.wait(job.id) if wait else job

    def push(
        self,
        name: str,
        model: Model | PathLike,
        alias: str | None = "live",
        *,
        wait: bool = True,
        on_upload: OnUpload | None = None,
        **fields: Any,
    ) -> Job:
        """Publish a model, or a saved one, as the next version of `name`.

        The server checks it in a job, which may also have an `evaluation` and a `gate`.

        >>> client.push("copy", model).ref
        'copy@1'
        """
        local = model if isinstance(model, Model) else load(model)
        fields |= {"params": {"format": "wordkiln"}, "alias": alias, "on_upload": on_upload}
        with TemporaryDirectory(prefix="wordkiln-") as folder:
            archive = local.export(Path(folder, f"{uuid.uuid4().hex[:8]}.tar"), "wordkiln")
            job = self.train(name, archive, "import", wait=False, **fields)
        self.delete_file(f"{name}/{archive.name}")
        return self.wait(job.id) if wait else job

    def pull(self, ref: str, folder: PathLike) -> AnyModel:
        """Save a version as a folder, and open it in this process.

        >>> client.pull("wiki", "saved")
        <Model saved: words, import, 6 × 4>
        """
        return load(self.model(ref).save(folder))

    def upload(
        self, path: PathLike, name: str | None = None, on_sent: Callable[[int], None] | None = None
    ) -> dict[str, Any]:
        """Stream one file to the server, where jobs know it by `name`: by default its own.

        >>> client.upload(model.export("vectors.txt"))["name"]
        'vectors.txt'
        """
        path = Path(path)
        # A pipe has no length, and goes in chunks.
        headers = {"Content-Length": str(path.stat().st_size)} if path.is_file() else {}
        target = route("/v1/admin/files/{}", name or path.name)
        body = FileBody(path, on_sent)
        return dict(self._connection.json("PUT", target, content=body, headers=headers))

    def files(self) -> list[dict[str, Any]]:
        """Return the uploaded files, by name.

        >>> client.upload(model.export("vectors.txt")) in client.files()
        True
        """
        return self._list("/v1/admin/files")

    def delete_file(self, name: str) -> None:
        """Remove an upload. Jobs that are already queued keep its content.

        >>> client.delete_file(client.upload(model.export("vectors.txt"))["name"])
        """
        self._connection.json("DELETE", route("/v1/admin/files/{}", name))

    # Jobs

    def submit(self, spec: Mapping[str, Any], *, idempotency_key: str | None = None) -> Job:
        """Queue a job on files that are already uploaded.

        >>> name = client.upload(model.export("vectors.txt"))["name"]
        >>> client.submit({"model": "imported", "algorithm": "import", "files": [name]}).model
        'imported'
        """
        headers = {"Idempotency-Key": idempotency_key or uuid.uuid4().hex}
        sent = with_explicit_bounds(plain(spec))
        return self._job("POST", "/v1/admin/jobs", sent, headers=headers)

    def job(self, job_id: str) -> Job:
        """Return a job as it stands now.

        >>> client.job(client.push("pushed", model).id).done
        True
        """
        return self._job("GET", route("/v1/admin/jobs/{}", job_id))

    def jobs(
        self, *, model: str | None = None, state: State | None = None, limit: int = 100
    ) -> list[Job]:
        """Return the jobs, newest first.

        >>> client.jobs(model="wiki", limit=1)[0].state
        'succeeded'
        """
        filters = {"model": model, "state": state, "limit": limit}
        given = {name: value for name, value in filters.items() if value is not None}
        return [Job.model_validate(job) for job in self._list("/v1/admin/jobs", params=given)]

    def cancel(self, job_id: str) -> Job:
        """Stop a job, so that it publishes nothing.

        >>> job = client.train("slow", texts=["a b c"] * 9000, params={"epochs": 9000}, wait=False)
        >>> client.cancel(job.id).state
        'cancelled'
        """
        return self._job("POST", route("/v1/admin/jobs/{}/cancel", job_id))

    def delete_job(self, job_id: str) -> None:
        """Remove the record of a job that has ended. A version that it made stays.

        >>> client.delete_job(client.push("forgotten", model).id)
        """
        self._connection.json("DELETE", route("/v1/admin/jobs/{}", job_id))

    def wait(self, job_id: str, on_progress: Callable[[Job], None] | None = None) -> Job:
        """Return the job once it has succeeded, or raise JobFailed.

        Jobs outlive a restart of the server, so this waits up to a minute for it.

        >>> client.wait(client.push("awaited", model, wait=False).id).state
        'succeeded'
        """
        job, heard, pace = self.job(job_id), time.monotonic(), Pace(on_progress is not None)
        while True:
            if on_progress:
                on_progress(job)
            if job.done:
                break
            time.sleep(pace.pause(job.progress, time.monotonic()))
            try:
                job, heard = self.job(job_id), time.monotonic()
            except Unavailable:
                if time.monotonic() - heard > _TIMEOUT_SECONDS:
                    raise
        if job.state != "succeeded":
            raise (JobCancelled if job.state == "cancelled" else JobFailed)(job)
        return job

    def _has_file(self, name: str) -> bool:
        return any(file["name"] == name for file in self.files())

    def _upload_all(self, uploads: Mapping[str, Path], on_upload: OnUpload | None) -> None:
        total = sum(path.stat().st_size for path in uploads.values())
        before = 0

        def on_sent(sent: int) -> None:
            if on_upload:
                on_upload(before + sent, max(total, before + sent))

        for name, path in uploads.items():
            before += self.upload(path, name, on_sent)["bytes"]

    def _job(self, method: str, path: str, body: Any = None, **options: Any) -> Job:
        return Job.model_validate(self._connection.json(method, path, body, **options))

    def _list(self, path: str, **options: Any) -> list[dict[str, Any]]:
        return list(self._connection.json("GET", path, **options)["data"])


def _ref_of(field: str, version: Any) -> str | StoredVersion:
    if field == "encoder" and isinstance(version, Model):
        return version._version
    if not isinstance(version, str | RemoteModel):
        raise InvalidInput(
            f"{field} takes the ref of a version on the server; push the model first.", param=field
        )
    return version if isinstance(version, str) else version.ref
