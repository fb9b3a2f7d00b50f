"""Following jobs through the database, for tests that need a trainer but no API."""

from tests.harness.processes import is_alive, wait_for
from tests.harness.publishing import queue, upload
from tests.harness.texts import TINY, corpus
from wordkiln.service.db.jobs import Jobs

ENDLESS = TINY | {"epochs": 10_000}


def queue_training(site, params=ENDLESS, **fields):
    upload(site, "a.txt", corpus(lines=5000))
    return queue(site, params=params, **fields).id


def job_when(site, job_id, condition):
    """The job, as soon as it meets the condition. It must not end before it does."""

    def met():
        job = Jobs(site.database).get(job_id)
        assert condition(job) or not job.finished, job
        return condition(job) and job

    return wait_for(met, f"job {job_id}")


def ended(site, job_id):
    return job_when(site, job_id, lambda job: job.finished)


def wait_until_gone(processes):
    wait_for(lambda: not any(map(is_alive, processes)), "orphans to end")
