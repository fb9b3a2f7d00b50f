from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from tests.harness.publishing import queue, upload
from wordkiln.errors import Conflict
from wordkiln.service.db import tables
from wordkiln.service.db.jobs import JobProgress, Jobs
from wordkiln.service.db.leases import LeaseLost, Leases


@pytest.fixture
def leases(any_site, any_settings):
    upload(any_site, "a.txt", b"a b")
    return Leases(any_site.database, any_settings.model_copy(update={"max_tries": 3}))


@pytest.fixture
def jobs(any_site):
    return Jobs(any_site.database)


def let_leases_run_out(site):
    with site.database.writing() as connection:
        connection.execute(update(tables.jobs).values(lease_expires=0))


def test_jobs_are_claimed_in_the_order_queued(any_site, leases):
    queued = [queue(any_site, alias=None).id for _ in range(4)]
    assert [lease.job_id for lease in iter(leases.claim, None)] == queued


def test_racing_trainers_never_claim_the_same_job(any_site, leases):
    queued = [queue(any_site, alias=None).id for _ in range(30)]
    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(lambda _: list(iter(leases.claim, None)), range(4)))
    assert sorted(lease.job_id for share in shares for lease in share) == sorted(queued)


def test_a_job_waits_only_for_earlier_jobs_on_its_alias(any_site, leases):
    first, second = queue(any_site), queue(any_site)
    others = [queue(any_site, alias="staging"), queue(any_site, model="other")]
    running, *rest = iter(leases.claim, None)
    assert [lease.job_id for lease in (running, *rest)] == [job.id for job in (first, *others)]
    leases.fail(running, "It failed.", [])
    assert leases.claim().job_id == second.id


def test_a_valid_lease_is_not_reclaimed(any_site, leases):
    queue(any_site)
    lease = leases.claim()
    leases.take_back_expired()
    assert leases.claim() is None
    leases.renew(lease)


def test_a_lease_that_ran_out_is_void_even_before_anyone_takes_the_job(any_site, leases):
    queue(any_site)
    lease = leases.claim()
    let_leases_run_out(any_site)
    with pytest.raises(LeaseLost):
        leases.renew(lease)
    with pytest.raises(LeaseLost), leases.holding(lease):
        pass


def test_an_earlier_attempt_cannot_change_the_job_once_it_is_taken_over(any_site, leases, jobs):
    job = queue(any_site)
    first = leases.claim()
    let_leases_run_out(any_site)
    leases.take_back_expired()
    second = leases.claim()
    with pytest.raises(LeaseLost):
        leases.fail(first, "too late", [])
    leases.take_back(first, "it died")
    assert (second.job_id, jobs.get(job.id).state, jobs.get(job.id).tries) == (job.id, "running", 2)


def test_a_job_fails_with_the_cause_after_tries_that_get_no_further(any_site, leases, jobs):
    job = queue(any_site)
    for lease in iter(leases.claim, None):
        leases.take_back(lease, "it was killed")
    failed = jobs.get(job.id)
    assert (failed.state, failed.tries) == ("failed", 3)
    assert failed.error.endswith("The last time, it was killed.")


def test_new_checkpoints_and_handing_back_do_not_use_up_tries(any_site, leases, jobs):
    job = queue(any_site)
    for number in range(4):
        lease = leases.claim()
        leases.record_checkpoint(lease, f"checkpoints/{number}")
        leases.take_back(lease, "it was killed")
    for _ in range(4):
        leases.take_back(leases.claim(), None)
    assert jobs.get(job.id).state == "queued"
    assert leases.assignment(leases.claim()).checkpoint == "checkpoints/3"


def test_cancelling_voids_the_lease_and_is_final(any_site, leases, jobs):
    running, waiting = queue(any_site), queue(any_site)
    lease = leases.claim()
    assert [jobs.cancel(job.id).state for job in (running, waiting, waiting)] == ["cancelled"] * 3
    with pytest.raises(LeaseLost), leases.holding(lease):
        pass
    leases.take_back(lease, "it was killed")
    assert leases.claim() is None
    assert jobs.get(running.id).state == "cancelled"


def test_an_error_may_quote_any_bytes_and_the_failed_job_cannot_be_cancelled(
    any_site, leases, jobs
):
    job = queue(any_site)
    leases.fail(leases.claim(), "Bad key a\0b\udc80.", [])
    assert jobs.get(job.id).error == "Bad key a\\x00b\\udc80."
    with pytest.raises(Conflict, match="already failed"):
        jobs.cancel(job.id)


def test_the_load_counts_waiting_jobs_and_adds_up_speeds(any_site, leases, jobs):
    for _ in range(3):
        queue(any_site, alias=None)
    for speed in (10, 20):
        leases.report(leases.claim(), JobProgress(words_per_second=speed), [])
    assert jobs.load() == (1, 2, 30)
