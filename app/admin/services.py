"""What the admin routes work with."""

import logging
from collections.abc import Iterable
from typing import Annotated

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool

from wordkiln.errors import Unavailable
from wordkiln.service.db.aliases import Aliases
from wordkiln.service.db.files import Files
from wordkiln.service.db.jobs import Jobs, JobSummary
from wordkiln.service.db.objects import collect_garbage
from wordkiln.service.db.submissions import Submissions
from wordkiln.service.db.versions import Versions
from wordkiln.service.settings import Settings
from wordkiln.storage.store import Store

log = logging.getLogger(__name__)


class Services:
    def __init__(self, request: Request) -> None:
        self._state = request.app.state
        self.settings: Settings = self._state.settings
        self.store: Store = self._state.store
        database = self._state.database
        self.files = Files(database, self.store)
        self.jobs = Jobs(database)
        self.submissions = Submissions(
            database, self.settings.max_queued_jobs, self.settings.webhooks
        )
        self.aliases = Aliases(database)
        self.versions = Versions(database)

    @property
    def stopping(self) -> bool:
        return bool(self._state.stopping.is_set())

    async def promote(self, model: str, alias: str, number: int) -> int | None:
        """Move an alias, unless the version cannot be served. Returns where it pointed."""
        await self.refresh_catalog()
        await self._state.catalog.open(model, number)
        previous = await run_in_threadpool(self.aliases.set, model, alias, number)
        await self.refresh_catalog()
        return previous

    async def job(self, job_id: str) -> JobSummary:
        job = await run_in_threadpool(self.jobs.get, job_id)
        await self.refresh_if_succeeded([job])
        return job

    async def refresh_catalog(self) -> None:
        """Make this server's answers agree with the database before a reply says that they do."""
        await self._state.catalog.refresh()

    async def refresh_if_succeeded(self, jobs: Iterable[JobSummary]) -> None:
        """Whoever hears that a job succeeded may ask for its version in their next request."""
        if any(job.state == "succeeded" for job in jobs):
            await self.refresh_catalog()

    def free_space(self) -> None:
        """Remove what is no longer needed. If the store is away, a trainer will do it later."""
        try:
            collect_garbage(self._state.database, self.store)
        except Unavailable as error:
            log.warning("Space was not freed", extra={"cause": error.message})


async def _services(request: Request) -> Services:
    return Services(request)


Admin = Annotated[Services, Depends(_services)]
