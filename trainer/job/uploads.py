"""A job's uploads, which are verified while it reads them, and before it stores anything."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from trainer.job.retries import retry_outages
from wordkiln.core.context import Source
from wordkiln.storage.store import Store, file_key, verify_file


class Uploads:
    def __init__(self, store: Store, scratch: Path) -> None:
        self._store = store
        self._scratch = scratch
        self._checks: list[Future[None]] = []
        self._passed = 0

    @contextmanager
    def opened(self, files: Mapping[str, str]) -> Iterator[dict[str, Source]]:
        """Open the files. On exit, a checksum error replaces any error that damage caused."""
        paths: dict[str, Path] = {}
        with ThreadPoolExecutor(1, "checksums") as checker:
            try:
                for name, sha256 in files.items():
                    if sha256 not in paths:  # A second download would replace what is being read.
                        fetch = partial(self._store.fetch_file, file_key(sha256), self._scratch)
                        path = paths[sha256] = retry_outages(fetch)
                        self._checks.append(checker.submit(verify_file, path, sha256, name))
                yield {name: Source(name, paths[sha256], sha256) for name, sha256 in files.items()}
            finally:
                self.refuse_damage(wait=True)

    def refuse_damage(self, wait: bool) -> None:
        """Raise any checksum error found so far. With `wait`, first wait for every check."""
        while (at := self._passed) < len(self._checks) and (wait or self._checks[at].done()):
            self._checks[at].result()
            self._passed = at + 1
