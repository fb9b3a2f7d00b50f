"""The versions in memory: loaded once each, on demand, and evicted under a budget."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from app.serving.metrics import Metrics
from wordkiln.core.kind import Kind
from wordkiln.errors import Outage, OutOfResources, Unavailable
from wordkiln.registry import open_kind
from wordkiln.search.model import Index
from wordkiln.service.db.database import Database
from wordkiln.service.db.registry import VersionRecord
from wordkiln.service.live import open_index
from wordkiln.storage.folder import translate_open_errors
from wordkiln.storage.footprint import Footprint
from wordkiln.storage.manifest import Manifest
from wordkiln.storage.store import Store
from wordkiln.words.model import Words
from wordkiln.words.warmup import warm_kernels

log = logging.getLogger(__name__)

# How long a refusal stands before the files are read again, in case they were restored.
_OUTAGE_SECONDS = 1
_DAMAGE_SECONDS = 15

MAX_MAPPINGS = 40_000
"""The most memory mappings for models. Linux allows 65,530, and the process needs some too."""


class Refusal(NamedTuple):
    message: str
    code: str
    until: float


class ModelCache:
    """An LRU cache of versions by their `storage`, for use from the event loop only.

    Evicting only drops a reference: a request under way keeps its model until it ends.
    """

    def __init__(self, database: Database, store: Store, budget: int, metrics: Metrics) -> None:
        self._database = database
        self._store = store
        self._budget = budget
        self._metrics = metrics
        self._models: OrderedDict[str, Kind] = OrderedDict()  # least recently used first
        self._loading: dict[str, asyncio.Task[Kind | Refusal]] = {}
        self._footprint = Footprint()
        self._pinned: Collection[str] = ()
        self._folders: set[str] = set()
        self._records: dict[str, VersionRecord] = {}
        self.merged: dict[str, tuple[int, Index]] = {}
        """Folders that a merge has just opened, each with its last write."""
        self.refusals: dict[str, Refusal] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._models

    def get(self, key: str) -> Kind | None:
        model = self._models.get(key)
        if model is not None:
            self._models.move_to_end(key)
        return model

    async def load(self, record: VersionRecord, *, retry: bool = False) -> Kind:
        """Return the model, or raise why it is refused. `retry` ignores an earlier refusal."""
        result: Kind | Refusal | None = self.get(record.storage)
        if result is None:
            task = self.start(record, retry=retry)
            result = await asyncio.shield(task) if task else self.refusals[record.storage]
        if isinstance(result, Refusal):
            raise Unavailable(result.message, code=result.code)
        return result

    def start(
        self, record: VersionRecord, *, retry: bool = False
    ) -> asyncio.Task[Kind | Refusal] | None:
        """Return the task that is loading a version; None if it is loaded, or was lately
        refused."""
        refusal = self.refusals.get(record.storage)
        refused = refusal is not None and not retry and time.monotonic() < refusal.until
        if not (refused or record.storage in self._models or record.storage in self._loading):
            self._loading[record.storage] = asyncio.create_task(self._load_and_keep(record))
        return self._loading.get(record.storage)

    def keep(self, pinned: Collection[str], existing: Mapping[str, VersionRecord]) -> None:
        """Never evict the `pinned` versions, and forget those that no longer exist."""
        self._pinned, folders = pinned, {record.folder for record in existing.values()}
        if deleted := self._folders - folders:
            asyncio.get_running_loop().run_in_executor(None, self._drop_copies, deleted)
        self._folders = folders
        for key in self._models.keys() - existing.keys():
            self._unload(key)
        for key in self.refusals.keys() - existing.keys():
            del self.refusals[key]
        self._evict()

    def put(self, record: VersionRecord, model: Kind) -> None:
        if record.storage not in self._models:
            self.refusals.pop(record.storage, None)
            self._models[record.storage], self._records[record.storage] = model, record
            self.merged.pop(record.folder, None)
            self._footprint.add(_mapped(model))
            self._evict()

    async def _load_and_keep(self, record: VersionRecord) -> Kind | Refusal:
        started = time.monotonic()
        try:
            model = await asyncio.to_thread(self._open, record, self._nearest(record))
        except Unavailable as error:
            log.error("Refused a version", extra={"version": record.name, "cause": error.message})
            wait = (
                _OUTAGE_SECONDS if isinstance(error, Outage | OutOfResources) else _DAMAGE_SECONDS
            )
            self.refusals[record.storage] = Refusal(
                error.message, error.code, time.monotonic() + wait
            )
            return self.refusals[record.storage]
        finally:
            del self._loading[record.storage]
        seconds = round(time.monotonic() - started, 3)
        if not record.is_written:
            log.info("Loaded a version", extra={"version": record.name, "seconds": seconds})
        self.put(record, model)
        return model

    def _nearest(self, record: VersionRecord) -> tuple[int, Index] | None:
        """Return the open index from which the fewest writes may lead to a version."""
        candidates = [
            (other.last_write, model)
            for key, other in self._records.items()
            if other.folder == record.folder and other.last_write <= record.last_write
            if isinstance(model := self._models[key], Index)
        ]
        return max(candidates, key=lambda pair: pair[0], default=self.merged.get(record.folder))

    def _open(self, record: VersionRecord, nearest: tuple[int, Index] | None) -> Kind:
        warm_kernels()
        with translate_open_errors(record.name):
            if record.is_one_folder:
                model = open_kind(self._store.open_verified(record.key, record.name))
            else:
                model = open_index(self._database, self._store, record, nearest)
            if not nearest:
                model.warm_up()
        if isinstance(model, Words):
            model.embeddings.on_lookup = self._metrics.lookup_counter(record.model)
        return model

    def _drop_copies(self, keys: Collection[str]) -> None:
        for key in keys:
            self._store.drop_copy(key)

    def _evict(self) -> None:
        """Evict to the budget. The newest stays, or an oversized one would load on every query."""
        footprint = self._footprint
        for key in [key for key in self._models if key not in self._pinned][:-1]:
            if footprint.bytes > self._budget or footprint.mappings > MAX_MAPPINGS:
                log.info("Evicted a version", extra={"version": self._models[key].version.name})
                self._unload(key)
        self._metrics.set_loaded(len(self._models), footprint.bytes)

    def _unload(self, key: str) -> None:
        self._footprint.remove(_mapped(self._models.pop(key)))
        self._records.pop(key)


def _mapped(model: Kind) -> Manifest:
    """Return the manifest of the folder whose files a model maps."""
    return (model.version.shares or [model.version])[0].manifest
