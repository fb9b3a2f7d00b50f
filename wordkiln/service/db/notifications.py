"""The outbox of webhook notifications.

A notification is recorded with its job, and becomes due once the job has a finishing time. So it
does not matter how the job ends, or which process ends it.
"""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select, update

from wordkiln.errors import InvalidInput
from wordkiln.service.db.database import Database, Now
from wordkiln.service.db.jobs import JobSummary, read_job
from wordkiln.service.db.tables import jobs, notifications


@dataclass(frozen=True)
class Notification:
    job: JobSummary
    tries: int
    """The number of delivery attempts, this one included."""


def add_notification(
    connection: Connection, job_id: str, webhook: str, known: Collection[str]
) -> None:
    if webhook not in known:
        remedy = f"Choose from: {', '.join(sorted(known))}. " if known else ""
        raise InvalidInput(
            f"notify: there is no webhook named {webhook!r}. {remedy}The operator names webhooks, "
            "and gives their addresses, in WORDKILN_WEBHOOKS.",
            param="notify",
        )
    connection.execute(insert(notifications).values(job_id=job_id, webhook=webhook))


class Notifications:
    def __init__(self, database: Database) -> None:
        self._database = database

    def claim(self, webhook: str, seconds: float) -> Notification | None:
        """Claim a due notification. Unless it is settled within `seconds`, it becomes due again."""
        due = (
            select(notifications.c.job_id)
            .join(jobs)
            .where(notifications.c.webhook == webhook, notifications.c.due <= Now())
            .where(jobs.c.finished.is_not(None))
            .order_by(notifications.c.due, jobs.c.finished)
            .limit(1)
        )
        with self._database.reading() as connection:  # An idle trainer takes no write lock.
            if connection.scalar(due) is None:
                return None
        with self._database.writing() as connection:
            if (job_id := connection.scalar(due)) is None:
                return None
            claimed = update(notifications).where(notifications.c.job_id == job_id)
            claimed = claimed.values(tries=notifications.c.tries + 1, due=Now() + seconds)
            tries = connection.execute(claimed.returning(notifications.c.tries)).scalar_one()
            return Notification(read_job(connection, job_id), tries)

    def postpone(self, job_id: str, seconds: float) -> None:
        with self._database.writing() as connection:
            postponed = update(notifications).values(due=Now() + seconds)
            connection.execute(postponed.where(notifications.c.job_id == job_id))

    def settle(self, job_id: str, warning: str | None = None) -> None:
        """Remove a notification. If it was not delivered, `warning` is added to the job."""
        with self._database.writing() as connection:
            owed = delete(notifications).where(notifications.c.job_id == job_id)
            if connection.execute(owed).rowcount and warning:
                warnings = [*read_job(connection, job_id).warnings, warning]
                connection.execute(
                    update(jobs).where(jobs.c.id == job_id).values(warnings=warnings)
                )
