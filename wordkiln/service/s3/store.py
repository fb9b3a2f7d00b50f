"""A store in an S3-compatible bucket, for machines that share no folder."""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import orjson
from obstore.store import S3Store
from pydantic import TypeAdapter, ValidationError

from wordkiln.service.s3 import client as bucket_client
from wordkiln.service.s3.cache import VersionCache
from wordkiln.service.s3.errors import MissingBucket, MissingObject, translating_errors
from wordkiln.service.settings import MIB, Settings
from wordkiln.storage.folder import MANIFEST
from wordkiln.storage.manifest import ArrayFile, Manifest
from wordkiln.storage.store import SHARED, Links, Store, shared_sha256

_SMALL_BYTES = MIB // 2
_PART_BYTES = 8 * MIB
_MAX_PARTS = 10_000
_PROBE = "probe"
_LINKS_FILE = "links.json"
_LINKS = TypeAdapter(dict[ArrayFile, str])


class BucketStore(Store):
    """An S3 store. A folder is the objects under its key, and is recorded once all are uploaded."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._bucket = bucket_client.connect(settings, bucket_client.USUAL)
        self._large_uploads = bucket_client.connect(settings, bucket_client.LARGE_UPLOADS)
        super().__init__(settings.data_dir)
        self._cache = VersionCache(
            settings.data_dir / "cache", self.scratch, settings.s3_cache_bytes
        )

    def check_access(self) -> None:
        bucket = bucket_client.connect(self._settings, bucket_client.ONE_TRY)
        try:
            _members(bucket, _PROBE)
        except MissingBucket:
            with translating_errors():  # Some stores make a bucket at its first write.
                bucket.put(_PROBE, b"")
                bucket.delete(_PROBE)

    def put_file(self, key: str, path: Path) -> None:
        size, bucket = path.stat().st_size, self._bucket
        if size > _SMALL_BYTES:
            self.has_file(_PROBE)  # A silent store is noticed here, and not after a long upload.
            bucket = self._large_uploads
        part = max(_PART_BYTES, size // _MAX_PARTS + 1)
        with translating_errors():
            bucket.put(key, path, chunk_size=part, max_concurrency=4)

    def files_to_link(self, manifest: Manifest) -> dict[str, str]:
        return {name: sha256 for (sha256, _), name in manifest.shareable_files.items()}

    def links(self, key: str) -> Links:
        with suppress(MissingObject, ValidationError), translating_errors():
            return _LINKS.validate_json(bytes(self._bucket.get(f"{key}/{_LINKS_FILE}").bytes()))
        return {}  # If the list was damaged, readers report the files that are missing.

    def put_version(self, key: str, folder: Path, links: Links | None = None) -> None:
        if links:
            (folder / _LINKS_FILE).write_bytes(orjson.dumps(links))
        for path in folder.iterdir():
            if not links or path.name not in links:
                self.put_file(f"{key}/{path.name}", path)
            # A hard link is to a copy that this machine has verified, as a merge's files are.
            elif not (self.has_file if path.stat().st_nlink > 1 else self._is_sound)(
                links[path.name]
            ):
                self.put_file(links[path.name], path)  # This also repairs the other versions.
        shutil.rmtree(folder)

    def has_file(self, key: str) -> bool:
        with suppress(MissingObject), translating_errors():
            self._bucket.get(key)  # The body is not read. A refused HEAD would not say why.
            return True
        return False

    def fetch_file(self, key: str, scratch: Path) -> Path:
        path = scratch / Path(key).name
        self._download(key, path)
        return path

    def fetch_version(self, key: str, *, cached: bool = True) -> Path:
        def download(folder: Path) -> None:
            # A file in the folder overrides its link, so copying in a backup's folder repairs it.
            sources = {Path(member).name: member for member in _members(self._bucket, key)}
            if sources.pop(_LINKS_FILE, None):
                sources = {**self.links(key), **sources}
            if manifest := sources.pop(MANIFEST, None):
                self._download(manifest, folder / MANIFEST)
            if cached:
                self._cache.link_cached_files(folder)
            for name, source in sources.items():
                if not (folder / name).exists():
                    self._download(source, folder / name)

        return self._cache.fetch(Path(key).name, download, reuse=cached)

    def delete(self, key: str) -> None:
        for member in [key] if key.startswith(("files/", SHARED)) else _members(self._bucket, key):
            with suppress(MissingObject), translating_errors():
                self._bucket.delete(member)
        self.drop_copy(key)

    def drop_copy(self, key: str) -> None:
        self._cache.discard(Path(key).name)

    def drop_stale_copies(self, existing: Callable[[], Iterable[str]]) -> None:
        # The copies are listed first, so that one which arrives meanwhile is not taken for stale.
        if names := {path.name for path in self._cache.copies()}:
            for name in names - {Path(key).name for key in existing()}:
                self._cache.discard(name)

    def _is_sound(self, shared_key: str) -> bool:
        sha256 = hashlib.sha256()
        with suppress(MissingObject), translating_errors():
            for chunk in self._bucket.get(shared_key).stream(min_chunk_size=MIB):
                sha256.update(chunk)
        return sha256.hexdigest() == shared_sha256(shared_key)

    def _download(self, key: str, path: Path) -> None:
        with suppress(MissingObject), translating_errors():
            chunks = self._bucket.get(key).stream(min_chunk_size=MIB)
            with path.open("wb") as file:
                file.writelines(chunks)


def _members(bucket: S3Store, key: str) -> list[str]:
    with translating_errors():
        return [found["path"] for found in bucket.list(key).collect()]
