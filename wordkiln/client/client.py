"""`Client`: training, promoting and finding the models of one server."""

import time
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from wordkiln.client.connection import Connection, is_local, route
from wordkiln.client.jobs import (
    Job,
    JobCancelled,
    JobFailed,
    State,
    check_description,
    with_explicit_bounds,
)
from wordkiln.client.model_routes import ModelRoutes
from wordkiln.client.remote_model import RemoteModel
from wordkiln.client.uploads import FileBody, PathLike, Sources, find_files, name_uploads
from wordkiln.errors import Unavailable
from wordkiln.settings import Settings

OnUpload = Callable[[int, int], None]
"""Hears how many bytes have been sent, and how many there are in all."""

_POLL_SECONDS = 0.1
_TIMEOUT_SECONDS = 60.0


class Client:
    """A Wordkiln server. Faults are raised as the classes in `wordkiln.errors`.

    `url` defaults to WORDKILN_URL. `key` defaults to WORDKILN_ADMIN_KEY, then to the key in the
    data folder (for a server on this machine only), then to WORDKILN_READ_KEY. A request that is
    refused with 429 is sent again, up to `retries` times.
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
        settings = Settings()
        url = url or settings.url
        if key is None:
            admin_key = settings.find_admin_key() if is_local(url) else settings.admin_key
            key = admin_key or settings.read_key
        self._connection = Connection(url, key, timeout=timeout, retries=retries)
        self._batch_size = max(1, batch_size)
        self._data_dir = settings.data_dir
        self.url = self._connection.url

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Models

    def model(self, ref: str) -> RemoteModel:
        """The version that `ref` names, to query. An alias is looked up anew for each query."""
        return RemoteModel(ModelRoutes(self._connection, ref, self._batch_size))

    def models(self) -> list[dict[str, Any]]:
        return self._list("/v1/models")

    def versions(self, model: str) -> list[dict[str, Any]]:
        return self._list(route("/v1/models/{}/versions", model))

    def promote(self, model: str, version: int, alias: str = "live") -> dict[str, Any]:
        """Point an alias at a version, newer or older. The reply names the `previous` one."""
        path = route("/v1/admin/models/{}/aliases/{}", model, alias)
        return dict(self._connection.json("PUT", path, {"version": version}))

    def delete_alias(self, model: str, alias: str) -> None:
        self._connection.json("DELETE", route("/v1/admin/models/{}/aliases/{}", model, alias))

    def delete_version(self, model: str, version: int) -> None:
        self._connection.json("DELETE", route("/v1/admin/models/{}/versions/{}", model, version))

    def delete_model(self, model: str) -> None:
        self._connection.json("DELETE", route("/v1/admin/models/{}", model))

    # Training

    def train(
        self,
        model: str,
        files: Sources,
        algorithm: str = "word2vec",
        *,
        wait: bool = True,
        on_upload: OnUpload | None = None,
        **fields: Any,
    ) -> Job:
        """Upload files, folders and patterns, queue a job on them, and wait for it to succeed.

        `fields` are the rest of the job, such as `params`. Those in `evaluation` name local files.
        """
        # The model's name keeps apart two trainings that each upload their own corpus.txt.
        uploads = name_uploads(find_files(files, skip=self._data_dir), f"{model}/")
        spec = {**fields, "model": model, "algorithm": algorithm, "files": list(uploads)}
        if isinstance(spec.get("evaluation"), Mapping):
            spec["evaluation"] = self._name_questions(spec["evaluation"], uploads)
        check_description(spec)
        self._upload_all(uploads, on_upload)
        job = self.submit(spec)
        return self.wait(job.id) if wait else job

    def evaluate(
        self, ref: str, *, wait: bool = True, on_upload: OnUpload | None = None, **fields: Any
    ) -> Job:
        """Score a version on the local files that `analogies` and `pairs` name."""
        uploads: dict[str, Path] = {}
        spec = self._name_questions(fields, uploads)
        self._upload_all(uploads, on_upload)
        job = self._job("POST", route("/v1/admin/models/{}/evaluations", ref), spec)
        return self.wait(job.id) if wait else job

    def upload(
        self, path: PathLike, name: str | None = None, on_sent: Callable[[int], None] | None = None
    ) -> dict[str, Any]:
        """Stream one file to the server, where jobs know it by `name`: by default its own."""
        path = Path(path)
        # A pipe has no length, and goes in chunks.
        headers = {"Content-Length": str(path.stat().st_size)} if path.is_file() else {}
        target = route("/v1/admin/files/{}", name or path.name)
        body = FileBody(path, on_sent)
        return dict(self._connection.json("PUT", target, content=body, headers=headers))

    def files(self) -> list[dict[str, Any]]:
        return self._list("/v1/admin/files")

    def delete_file(self, name: str) -> None:
        self._connection.json("DELETE", route("/v1/admin/files/{}", name))

    # Jobs

    def submit(self, spec: Mapping[str, Any], *, idempotency_key: str | None = None) -> Job:
        """Queue a job on files that are already uploaded."""
        headers = {"Idempotency-Key": idempotency_key or uuid.uuid4().hex}
        return self._job("POST", "/v1/admin/jobs", with_explicit_bounds(spec), headers=headers)

    def job(self, job_id: str) -> Job:
        return self._job("GET", route("/v1/admin/jobs/{}", job_id))

    def jobs(
        self, *, model: str | None = None, state: State | None = None, limit: int = 100
    ) -> list[Job]:
        """The newest jobs first."""
        filters = {"model": model, "state": state, "limit": limit}
        given = {name: value for name, value in filters.items() if value is not None}
        return [Job.model_validate(job) for job in self._list("/v1/admin/jobs", params=given)]

    def cancel(self, job_id: str) -> Job:
        return self._job("POST", route("/v1/admin/jobs/{}/cancel", job_id))

    def wait(self, job_id: str, on_progress: Callable[[Job], None] | None = None) -> Job:
        """Return the job once it has succeeded, or raise JobFailed.

        Jobs outlive a restart of the server, so the wait bears a minute without an answer.
        """
        job, heard = self.job(job_id), time.monotonic()
        while True:
            if on_progress:
                on_progress(job)
            if job.done:
                break
            time.sleep(_POLL_SECONDS)
            try:
                job, heard = self.job(job_id), time.monotonic()
            except Unavailable:
                if time.monotonic() - heard > _TIMEOUT_SECONDS:
                    raise
        if job.state != "succeeded":
            raise (JobCancelled if job.state == "cancelled" else JobFailed)(job)
        return job

    def _name_questions(self, spec: Mapping[str, Any], uploads: dict[str, Path]) -> dict[str, Any]:
        """Return an evaluation that names uploads instead of paths, and add them to `uploads`."""
        paths = {
            kind: find_files(spec[kind] or (), skip=self._data_dir)
            for kind in ("analogies", "pairs")
            if kind in spec
        }
        named = name_uploads([path for found in paths.values() for path in found])
        uploads |= named
        names = {path: name for name, path in named.items()}
        return {**spec, **{kind: [names[path] for path in found] for kind, found in paths.items()}}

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
