"""Committing writes to indexes. Those that arrive during one commit make up the next."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from app.serving.catalog import Catalog
from app.serving.merger import MAX_BACKLOG, Merger
from wordkiln.core.kind import wrong_kind
from wordkiln.core.refs import Ref
from wordkiln.errors import InvalidInput, Overloaded
from wordkiln.search.changes import Change, pack_changes
from wordkiln.search.model import Index
from wordkiln.search.updating import apply_changes, read_change
from wordkiln.search.writes import MAX_WRITTEN, Counts, WriteRequest
from wordkiln.service.db.database import Database
from wordkiln.service.db.registry import VersionRecord
from wordkiln.service.db.writes import add_write, backlog_of, read_head, writes_between
from wordkiln.service.live import WHILE_WRITING, with_writes

log = logging.getLogger(__name__)

_MOST_WAITING = 1024
_PAUSE_SECONDS, _MOST_PAUSES = 0.001, 8


class _Waiting(NamedTuple):
    change: Change
    future: asyncio.Future[tuple[int, Counts]]


class _Committed(NamedTuple):
    record: VersionRecord
    generation: int
    model: Index
    counts: list[Counts]
    backlog: int


class Writer:
    def __init__(self, database: Database, catalog: Catalog, merger: Merger) -> None:
        self._database, self._catalog, self._merger = database, catalog, merger
        self._waiting: dict[Ref, list[_Waiting]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._threads = ThreadPoolExecutor(thread_name_prefix="write")

    async def write(self, model: str, request: WriteRequest, is_small: bool) -> tuple[int, Counts]:
        """Return the version that has the write, once that is durable and this server serves it."""
        ref, loop = Ref(model, request.alias), asyncio.get_running_loop()
        record, index = await self._latest(ref)
        if not (request.documents or request.parsed or request.remove):
            return record.number, Counts()
        if record.backlog > MAX_BACKLOG or len(self._waiting.get(ref, ())) >= _MOST_WAITING:
            self._merger.note(ref, record, 0)
            raise Overloaded(f"Writes to {ref} are outrunning its merges. Try again shortly.")
        if is_small and not (index.models.pretrained or index.pipeline.spec.tokenizer == "pattern"):
            change = read_change(index, request)
        else:
            change = await asyncio.to_thread(read_change, index, request)
        if ref not in self._waiting:
            self._waiting[ref] = []
            self._tasks.add(task := loop.create_task(self._commit_all(ref)))
            task.add_done_callback(self._tasks.discard)
        self._waiting[ref].append(waiting := _Waiting(change, loop.create_future()))
        return await asyncio.shield(waiting.future)

    async def close(self) -> None:
        await asyncio.gather(*self._tasks)
        self._threads.shutdown()

    async def _latest(self, ref: Ref, *, fresh: bool = False) -> tuple[VersionRecord, Index]:
        record, kind = await self._catalog.latest(ref, fresh=fresh)
        if not isinstance(kind, Index):
            raise wrong_kind(
                f"{record.name} is of the kind {record.manifest.kind}, and only an index has "
                "documents to change. Train it again with a job."
            )
        return record, kind

    async def _commit_all(self, ref: Ref) -> None:
        waiting = self._waiting[ref]
        while waiting:
            batch, size = [], 0
            while waiting and size < MAX_WRITTEN:
                batch.append(waiting.pop(0))
                size += len(batch[-1].change.documents) + len(batch[-1].change.remove)
            await self._answer(ref, batch)
            await _gather_more(waiting, len(batch) + len(waiting))
        del self._waiting[ref]

    async def _answer(self, ref: Ref, batch: list[_Waiting]) -> None:
        loop = asyncio.get_running_loop()
        changes = [w.change for w in batch]
        done = None
        fresh = False
        try:
            while not done:
                latest = await self._latest(ref, fresh=fresh)
                done = await loop.run_in_executor(
                    self._threads, self._commit, ref, *latest, changes
                )
                fresh = True
        except Exception as error:
            # One request's documents must not fail the others that were to share its commit.
            if len(batch) > 1 and isinstance(error, InvalidInput):
                for waiting in batch:
                    await self._answer(ref, [waiting])
                return
            for waiting in batch:
                waiting.future.set_exception(error)
            return
        is_same_folder = done.record.folder == latest[0].folder
        try:
            await self._catalog.adopt(
                done.record, done.model if is_same_folder else None, done.generation
            )
        except Exception:  # The write is durable, and the catalog's next poll will find it.
            log.exception("Could not serve a write at once")
        for waiting, counts in zip(batch, done.counts, strict=True):
            waiting.future.set_result((done.record.number, counts))
        self._merger.note(ref, done.record, done.backlog)

    def _commit(
        self, ref: Ref, record: VersionRecord, index: Index, changes: list[Change]
    ) -> _Committed | None:
        """Return None if something other than writes has moved the alias since `record`."""
        model, alias, content = ref.model, str(ref.target), pack_changes(changes)
        backlog = backlog_of(content, len(changes))
        updated, counts = apply_changes(index, changes, WHILE_WRITING, record.name)
        with self._database.writing() as connection:
            if not (head := read_head(connection, model, alias)):
                return None
            if head.number != record.number:  # Catching up here, a writer can never be starved.
                missed = writes_between(connection, model, record.number, head.number)
                if missed is None or head.folder != record.folder:
                    return None
                index = with_writes(index, missed, f"{model}@{head.number}")
                updated, counts = apply_changes(index, changes, WHILE_WRITING, record.name)
            manifest = updated.version.manifest
            added, generation = add_write(
                connection, (model, alias), head, content, backlog, manifest
            )
        return _Committed(added, generation, updated.named(added.name, manifest), counts, backlog)


async def _gather_more(waiting: list[_Waiting], writers: int) -> None:
    """Give writers that were just answered a moment to write again, while requests keep coming.

    Otherwise they would split into two groups, each parsed while the other's commit needs the GIL.
    """
    for _ in range(_MOST_PAUSES if writers > 1 else 0):
        before = len(waiting)
        await asyncio.sleep(_PAUSE_SECONDS)
        if len(waiting) in (before, writers):
            return
