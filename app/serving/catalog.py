"""Resolving a ref to a model in memory, without touching the database.

The catalog keeps a copy of the registry and polls for changes. While an alias's new version loads,
or if it cannot be loaded, the version before it answers. Once any worker has loaded a change it
signals the others; from then on every worker waits for the new version.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from app.access.keys import admin_key_required
from app.serving.change_signal import ChangeSignal, shared_folder
from app.serving.model_cache import ModelCache
from wordkiln.core.kind import Kind
from wordkiln.core.refs import Ref
from wordkiln.errors import NotFound, Unavailable
from wordkiln.search.model import Index
from wordkiln.service.db.registry import Listing, Registry, VersionRecord

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
# A call that is sent in parts names its version by number, and must outlast a move of the alias.
_GRACE_SECONDS = 300
_RECENT_SECONDS, _MOST_RECENT = 10, 8


class Catalog:
    def __init__(self, registry: Registry, models: ModelCache) -> None:
        self._registry = registry
        self._models = models
        self._listing = Listing()
        self._serving: dict[Ref, VersionRecord] = {}  # what each alias last had in memory
        self._aliased_at: dict[str, float] = {}  # by key: when a version last had an alias
        self._recent: dict[str, tuple[VersionRecord, float]] = {}
        self._reading = asyncio.Lock()
        self._read_at = float("-inf")
        self._outage: str | None = None
        self._changes = ChangeSignal()
        self._seen = self._changes.read()
        self._announced = self._promised = self._listing.generation

    async def resolve(self, ref: Ref, is_trusted: Callable[[], bool]) -> tuple[VersionRecord, Kind]:
        """Return the version that answers for a ref now, loaded if need be.

        A retired index may hold documents that have since been removed, so it is given only to a
        caller who `is_trusted`.
        """
        record = await self._find(ref)
        if not record.aliases and self._is_retired(record) and not is_trusted():
            # Another server may have rolled back to it since the last poll.
            record = await self._find(ref, fresh=True)
            if not record.aliases:
                raise admin_key_required(
                    f"{record.name} has no alias, and may hold documents that were removed. Query "
                    "an alias instead. From beyond loopback, this version"
                )
        if model := self._models.get(record.storage):
            return record, model
        fallback = self._serving.get(ref)
        held = self._models.get(fallback.storage) if fallback else None
        if fallback is None or held is None:
            return record, await self._models.load(record)
        if (
            self._promised == self._listing.generation
            and record.storage not in self._models.refusals
        ):
            with suppress(Unavailable):
                return record, await self._models.load(record)
        return fallback, held

    async def latest(self, ref: Ref, *, fresh: bool = False) -> tuple[VersionRecord, Kind]:
        """Return an alias's own version, and never one that answers in its place."""
        record = await self._find(ref, fresh=fresh)
        return record, await self._models.load(record)

    async def adopt(self, record: VersionRecord, model: Kind | None, generation: int) -> None:
        """Serve a version that this process has just written, on every worker of this server."""
        listing, [alias] = self._listing, record.aliases
        if model:
            self._models.put(record, model)
            self._hold(record)
        if not model or generation != listing.generation + 1:
            await self.refresh()
            return
        self._listing = listing.after_write(record, alias)
        self._load_aliased()
        if shared_folder():
            self._changes.signal()
        self._announced = self._promised = generation

    def expect(self, folder: str, last_write: int, index: Index) -> None:
        """Take a merged folder that is already open, from any thread."""
        self._models.merged = {folder: (last_write, index)}

    async def every_version(self, model: str) -> Listing:
        """Return a model's versions, with those that writes have superseded."""
        listing = await self.listing(fresh=True)
        if any(record.last_write for record in listing.versions_of(model).values()):
            with suppress(Unavailable):
                return await asyncio.to_thread(self._registry.with_superseded, model)
        return listing

    async def _find(self, ref: Ref, *, fresh: bool = False) -> VersionRecord:
        with suppress(NotFound):
            return (await self.listing(fresh=fresh)).resolve(ref)
        # Another server may have published it since the last poll, or a write superseded it.
        listing = await self.listing(fresh=True)
        known = listing.versions_of(ref.model)
        if isinstance(ref.target, str) or ref.target in known or self._outage:
            return listing.resolve(ref)
        listing = await asyncio.to_thread(self._registry.with_superseded, ref.model, ref.target)
        self._hold(record := listing.resolve(ref))
        return record

    def _hold(self, record: VersionRecord) -> None:
        """Keep a version in memory for a while, although it may not be listed."""
        self._recent.pop(record.storage, None)
        self._recent[record.storage] = record, time.monotonic() + _RECENT_SECONDS
        if len(self._recent) > _MOST_RECENT:
            del self._recent[next(iter(self._recent))]

    async def listing(self, *, fresh: bool = False) -> Listing:
        """Return the registry as last read, which is also what answers while the database is
        down."""
        stamp = self._changes.read()
        signalled = stamp != self._seen
        if signalled or (fresh and self._outage is None):
            with suppress(Unavailable):
                await self._read()
        if signalled:
            self._seen, self._promised = stamp, self._listing.generation
        if self._listing.generation < 0:
            raise Unavailable(self._outage or "The service is starting. Try again shortly.")
        return self._listing

    async def open(self, model: str, number: int) -> Kind:
        """Load a version, or raise the reason why it cannot be served."""
        await self._read()
        return await self._models.load(await self._find(Ref(model, number)), retry=True)

    async def refresh(self) -> None:
        """Return once every worker of this server answers as the database now says."""
        await self._read()
        generation = self._listing.generation
        while loads := self._load_aliased():
            await asyncio.wait(loads)
        self._announce(generation)

    async def watch(self) -> None:
        """Poll the database for changes until cancelled."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                with suppress(Unavailable):
                    await self._read()
                if not self._load_aliased():
                    self._announce(self._listing.generation)
            except Exception:
                log.exception("Could not follow the registry")

    def check_ready(self) -> dict[str, str]:
        """Raise unless every alias can answer. Return the versions that were refused, and why."""
        if self._listing.generation < 0:
            raise Unavailable(self._outage or "The service is starting.", code="not_ready")
        refused = {}
        for ref, record in self._aliased().items():
            refusal = self._models.refusals.get(record.storage)
            if record.storage not in self._models and ref not in self._serving:
                cause = refusal.message if refusal else f"{record.name} is loading."
                raise Unavailable(f"{ref} has nothing to answer with. {cause}", code="not_ready")
            if refusal:
                refused[record.name] = refusal.message
        return refused

    def _is_retired(self, record: VersionRecord) -> bool:
        """Return whether a version is an index that has answered for no alias during the grace
        period."""
        if record.manifest.kind != "index":
            return False
        if record.superseded_for is not None:
            return record.superseded_for > _GRACE_SECONDS
        return time.monotonic() - self._aliased_at.get(record.key, float("-inf")) > _GRACE_SECONDS

    async def _read(self) -> None:
        """Bring the listing up to date. Callers that wait together share one read."""
        requested_at = time.monotonic()
        async with self._reading:
            if self._read_at <= requested_at:
                started = time.monotonic()
                try:
                    before = self._listing
                    listing = await asyncio.to_thread(self._current_listing, before)
                    # A write may have brought a later one meanwhile.
                    if self._listing is before or listing.generation > self._listing.generation:
                        self._listing = listing
                except Unavailable as error:
                    if self._outage is None:
                        log.error("The database is down", extra={"cause": error.message})
                    self._outage = error.message
                else:
                    if self._outage is not None:
                        log.info("The database is back")
                    self._outage = None
                self._read_at = started
        if self._outage is not None:
            raise Unavailable(self._outage)

    def _current_listing(self, known: Listing) -> Listing:
        is_current = self._registry.generation() == known.generation
        return known if is_current else self._registry.listing(known)

    def _load_aliased(self) -> list[asyncio.Task[object]]:
        """Start loading what the aliases need and pin it. Return the loads to wait for."""
        records = {record.storage: record for record in self._listing.all_versions()}
        serving, wanted, loads = {}, set(), list[asyncio.Task[object]]()
        for ref, target in self._aliased().items():
            before = self._serving.get(ref)
            # A write or a merge takes the version that is serving out of the listing.
            if before and (before.storage in records or target.last_write >= before.last_write > 0):
                serving[ref] = before
            for record in [target] if ref in serving else self._with_predecessors(ref, target):
                wanted.add(record.storage)
                task = self._models.start(record)
                if record.storage in self._models:
                    serving[ref] = record
                    break
                if task and record.storage not in self._models.refusals:
                    loads.append(task)
                    break
        self._serving = serving
        wanted |= {record.storage for record in serving.values()}
        now, kept = time.monotonic(), {record.storage: record for record in serving.values()}
        self._recent = {key: held for key, held in self._recent.items() if held[1] > now}
        recent = {key: held[0] for key, held in self._recent.items()}
        self._models.keep(wanted, records | kept | recent)
        keys = {record.key for record in records.values()}
        earlier = {key: when for key, when in self._aliased_at.items() if key in keys}
        aliased = (record.key for key, record in records.items() if key in wanted)
        self._aliased_at = earlier | dict.fromkeys(aliased, now)
        return loads

    def _with_predecessors(self, ref: Ref, target: VersionRecord) -> list[VersionRecord]:
        """Return an alias's version, then those that it pointed at before, latest first."""
        versions = self._listing.versions[ref.model]
        earlier = self._listing.previous.get(ref.model, {}).get(str(ref.target), ())
        return [target, *(versions[number] for number in earlier if number in versions)]

    def _aliased(self) -> dict[Ref, VersionRecord]:
        return {
            Ref(model, alias): self._listing.versions[model][number]
            for model, aliases in self._listing.aliases.items()
            for alias, number in aliases.items()
        }

    def _announce(self, generation: int) -> None:
        if generation != self._announced:
            self._announced = generation
            self._changes.signal()
