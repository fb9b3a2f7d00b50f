"""A store in an S3-compatible bucket, for machines that share no folder."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import S3Store

from wordkiln.artifacts.cache import VersionCache
from wordkiln.artifacts.store import Store
from wordkiln.errors import Outage
from wordkiln.settings import MIB, Settings

_PART_BYTES = 8 * MIB
_MAX_PARTS = 10_000


class BucketStore(Store):
    """A folder is the objects under its key. The database names it only once all have arrived."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.data_dir)
        self._bucket = _connect(settings)
        self._cache = VersionCache(
            settings.data_dir / "cache", self.scratch, settings.s3_cache_bytes
        )

    def put_file(self, key: str, path: Path) -> None:
        part = max(_PART_BYTES, path.stat().st_size // _MAX_PARTS + 1)
        with _naming_outages():
            self._bucket.put(key, path, chunk_size=part, max_concurrency=4)

    def put_version(self, key: str, folder: Path) -> None:
        for path in folder.iterdir():
            self.put_file(f"{key}/{path.name}", path)
        shutil.rmtree(folder)

    def has_file(self, key: str) -> bool:
        with _naming_outages(), suppress(FileNotFoundError):
            self._bucket.head(key)
            return True
        return False

    def fetch_file(self, key: str, scratch: Path) -> Path:
        path = scratch / Path(key).name
        self._download(key, path)
        return path

    def fetch_version(self, key: str, *, cached: bool = True) -> Path:
        def download(folder: Path) -> None:
            for member in self._members(key):
                self._download(member, folder / Path(member).name)

        return self._cache.fetch(Path(key).name, download, reuse=cached)

    def delete(self, key: str) -> None:
        for member in [key] if key.startswith("files/") else self._members(key):
            with _naming_outages(), suppress(FileNotFoundError):
                self._bucket.delete(member)
        self._cache.discard(Path(key).name)

    def _members(self, key: str) -> list[str]:
        with _naming_outages():
            return [found["path"] for found in self._bucket.list(key).collect()]

    def _download(self, key: str, path: Path) -> None:
        with _naming_outages(), suppress(FileNotFoundError):
            size = self._bucket.head(key)["size"]
            with path.open("wb") as file:
                # In parts, so that one timeout suits a file of any size.
                for start in range(0, size, _PART_BYTES):
                    end = min(start + _PART_BYTES, size)
                    file.write(self._bucket.get_range(key, start=start, end=end))


def _connect(settings: Settings) -> S3Store:
    assert settings.store_url
    given = {
        "endpoint": settings.s3_endpoint,
        "access_key_id": settings.s3_access_key_id,
        "secret_access_key": settings.s3_secret_access_key,
    }
    options: dict[str, Any] = {name: value for name, value in given.items() if value}
    bucket, _, prefix = settings.store_url.removeprefix("s3://").partition("/")
    return S3Store(
        bucket,
        prefix=prefix.strip("/") or None,
        client_options={"allow_http": (settings.s3_endpoint or "").startswith("http://")},
        # Give up early: a request should get its 503, and a job has patience of its own.
        retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=5)},
        **options,
    )


@contextmanager
def _naming_outages() -> Iterator[None]:
    try:
        yield
    except (BaseError, FileNotFoundError) as error:
        cause = str(error).partition("\n")[0]
        raise Outage(
            f"The store cannot be used ({cause}). Try again shortly, or check WORDKILN_STORE_URL "
            "and its keys."
        ) from error
