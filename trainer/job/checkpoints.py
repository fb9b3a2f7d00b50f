"""Saving a job's state in the store, so that any trainer can resume the job.

A checkpoint has the form of a version, and so is checked the same way.
"""

import logging
import shutil
from importlib.metadata import version as installed_version
from pathlib import Path

from wordkiln.errors import Misconfigured, Outage, Unavailable
from wordkiln.jit.arrays import Arrays
from wordkiln.service.db.leases import Lease, Leases
from wordkiln.storage.folder import write_version
from wordkiln.storage.manifest import Manifest
from wordkiln.storage.store import Store

log = logging.getLogger(__name__)

RELEASE = installed_version("wordkiln")


class Checkpoints:
    def __init__(self, store: Store, leases: Leases, lease: Lease, scratch: Path) -> None:
        self._store = store
        self._leases = leases
        self._lease = lease
        self._folder = scratch / "checkpoint"
        self._saved = 0

    def save(self, arrays: Arrays) -> None:
        self._saved += 1
        key = f"checkpoints/{self._lease}-{self._saved}"
        manifest = Manifest(
            kind="words", algorithm="checkpoint", dim=0, vocab_size=0, spec={"release": RELEASE}
        )
        self._folder.mkdir()
        try:
            write_version(self._folder, manifest, arrays)
            with self._leases.reserving(self._lease, key):
                self._store.put_version(key, self._folder)
                self._leases.record_checkpoint(self._lease, key)
        finally:
            shutil.rmtree(self._folder, ignore_errors=True)
        log.info("checkpoint saved", extra={"key": key})

    def load(self, key: str) -> Arrays | None:
        """Return a checkpoint's arrays, or None if it is damaged or from another release."""
        try:
            checkpoint = self._store.open_verified(key, "The checkpoint")
        except (Outage, Misconfigured):
            raise
        except Unavailable:
            log.warning("checkpoint unusable", exc_info=True)
            return None
        if checkpoint.manifest.spec["release"] != RELEASE:
            return None
        log.info("resuming from checkpoint", extra={"key": key})
        return checkpoint.arrays
