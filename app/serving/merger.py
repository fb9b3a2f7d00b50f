"""Merging written segments into new folders in the background, and pruning what writes leave."""

import asyncio
import logging
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

from app.serving.catalog import Catalog
from wordkiln.core.context import Monitor, Progress, Snapshot
from wordkiln.core.refs import Ref
from wordkiln.errors import NotFound, Unavailable
from wordkiln.search.model import Index
from wordkiln.search.updating import merged
from wordkiln.search.writing.segments import MergePolicy
from wordkiln.search.writing.spool import Workspace
from wordkiln.service.db.database import Database
from wordkiln.service.db.objects import collect_garbage
from wordkiln.service.db.registry import VersionRecord
from wordkiln.service.db.writes import expire_writes
from wordkiln.service.live import store_merged
from wordkiln.service.settings import MIB
from wordkiln.storage.folder import StoredVersion
from wordkiln.storage.store import Store

log = logging.getLogger(__name__)

MAX_BACKLOG = 64 * MIB
"""Past this many bytes of writes that are in no folder yet, a write is refused."""

# A merge starts at this backlog, or when writing pauses after a 32nd of it.
_BACKLOG, _PAUSE_SECONDS = 8 * MIB, 1.0
# In a pause there is time to leave searches with fewer segments.
_IN_A_PAUSE = MergePolicy(least=1_000_000)
_PRUNE_SECONDS = 5


class Merger:
    def __init__(self, database: Database, store: Store, catalog: Catalog) -> None:
        self._database, self._store, self._catalog = database, store, catalog
        self._monitor = _Stoppable()
        self._written = Counter[Ref]()  # since the last merge in a pause
        self._timers: dict[Ref, asyncio.TimerHandle] = {}
        self._running: dict[Ref, asyncio.Task[None]] = {}

    def note(self, ref: Ref, record: VersionRecord, backlog: int) -> None:
        """Start a merge, or plan one, after a write that added so much to the backlog."""
        self._written[ref] += backlog
        if record.backlog >= _BACKLOG:
            self._start(ref, MergePolicy())
        if max(self._written[ref], record.backlog) >= _BACKLOG // 32:
            self._after_a_pause(ref)

    async def prune(self, seconds: float) -> None:
        """Keep deleting the versions that writes replaced so long ago, until cancelled."""
        while True:
            await asyncio.sleep(min(seconds, _PRUNE_SECONDS))
            with suppress(Unavailable):
                if await asyncio.to_thread(expire_writes, self._database, seconds):
                    await asyncio.to_thread(collect_garbage, self._database, self._store)

    async def close(self) -> None:
        self._monitor.stopping.set()
        await asyncio.gather(*self._running.values())
        for timer in self._timers.values():
            timer.cancel()

    def _after_a_pause(self, ref: Ref) -> None:
        if ref in self._timers:
            self._timers[ref].cancel()
        loop = asyncio.get_running_loop()
        self._timers[ref] = loop.call_later(_PAUSE_SECONDS, self._start, ref, _IN_A_PAUSE)

    def _start(self, ref: Ref, policy: MergePolicy) -> None:
        if ref not in self._running:
            self._running[ref] = asyncio.create_task(self._merge(ref, policy))
        elif policy is _IN_A_PAUSE:
            self._after_a_pause(ref)

    async def _merge(self, ref: Ref, policy: MergePolicy) -> None:
        try:
            record, index = await self._catalog.latest(ref, fresh=True)
            if not (isinstance(index, Index) and record.is_written):
                return
            if await asyncio.to_thread(self._store_merged, record, index, policy):
                self._written[ref] *= policy is not _IN_A_PAUSE
                await self._catalog.refresh()
            else:
                self._after_a_pause(ref)
                await asyncio.sleep(_PAUSE_SECONDS / 2)
        except (NotFound, _Stopped):
            pass
        except Exception:  # The writes are safe in the log, and a later one tries again.
            log.exception("A merge failed", extra={"version": str(ref)})
            await asyncio.sleep(_PAUSE_SECONDS)
        finally:
            del self._running[ref]

    def _store_merged(self, record: VersionRecord, index: Index, policy: MergePolicy) -> bool:
        def merge(scratch: Path) -> StoredVersion:
            return merged(index, policy, Workspace(scratch, self._monitor)).version

        def prepare(folder: str) -> None:
            opened = Index(self._store.open_verified(folder, record.name))
            opened.warm_up()
            self._catalog.expect(folder, record.last_write, opened)

        return store_merged(self._database, self._store, record, merge, prepare)


class _Stopped(Exception):
    pass


class _Stoppable(Monitor):
    def __init__(self) -> None:
        super().__init__()
        self.stopping = threading.Event()

    def report(self, progress: Progress, snapshot: Snapshot | None = None) -> None:
        if self.stopping.is_set():
            raise _Stopped
