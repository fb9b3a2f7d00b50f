"""A store in an S3-compatible bucket, for machines that share no folder."""

import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from obstore.store import S3Store

from wordkiln.service.s3 import client as bucket_client
from wordkiln.service.s3.cache import VersionCache
from wordkiln.service.s3.errors import MissingBucket, MissingObject, translating_errors
from wordkiln.service.settings import MIB, Settings
from wordkiln.storage.store import Store

_SMALL_BYTES = MIB // 2
_PART_BYTES = 8 * MIB
_MAX_PARTS = 10_000
_PROBE = "probe"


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

    def put_version(self, key: str, folder: Path) -> None:
        for path in folder.iterdir():
            self.put_file(f"{key}/{path.name}", path)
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
            for member in _members(self._bucket, key):
                self._download(member, folder / Path(member).name)

        return self._cache.fetch(Path(key).name, download, reuse=cached)

    def delete(self, key: str) -> None:
        for member in [key] if key.startswith("files/") else _members(self._bucket, key):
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

    def _download(self, key: str, path: Path) -> None:
        with suppress(MissingObject), translating_errors():
            chunks = self._bucket.get(key).stream(min_chunk_size=MIB)
            with path.open("wb") as file:
                file.writelines(chunks)


def _members(bucket: S3Store, key: str) -> list[str]:
    with translating_errors():
        return [found["path"] for found in bucket.list(key).collect()]
