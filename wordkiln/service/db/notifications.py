"""The messages that are owed to webhooks.

One is recorded with its job, and falls due once the job has a finishing time. So it does not
matter how the job ends, or which process ends it.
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
    """How many times it has been taken up, this time included."""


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
        """Take a message that is due. Unless it is settled in `seconds`, it falls due again."""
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
        """Owe the message no longer. The `warning`, if it was not delivered, joins the job's."""
        with self._database.writing() as connection:
            owed = delete(notifications).where(notifications.c.job_id == job_id)
            if connection.execute(owed).rowcount and warning:
                warnings = [*read_job(connection, job_id).warnings, warning]
                connection.execute(
                    update(jobs).where(jobs.c.id == job_id).values(warnings=warnings)
                )
