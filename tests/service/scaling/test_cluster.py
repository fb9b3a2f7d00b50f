"""Two API replicas and two trainers that share a database and a bucket, but no folder."""

from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from tests.harness.machine import Machine
from tests.harness.postgres import running_postgres
from tests.harness.processes import wait_for
from tests.harness.s3 import S3
from tests.harness.texts import TINY, VECTORS, corpus

SLOW = TINY | {"epochs": 10_000}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """It has servers of its own, since these tests restart them."""
    root = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        postgres = stack.enter_context(running_postgres())
        s3 = stack.enter_context(closing(S3(tmp_path_factory.mktemp("s3")))).start()
        shared = {"database_url": postgres.new_database(), **s3.new_store()}
        machines = [stack.enter_context(Machine(root / name, **shared)) for name in "abcd"]
        # Nobody has migrated: they all start at once on an empty database.
        options = {"checkpoint_seconds": 0.5, "lease_seconds": 8}
        trainers = [machine.worker(**options) for machine in machines[:2]]
        apis = [machine.serve().client for machine in machines[2:]]
        yield SimpleNamespace(
            postgres=postgres, s3=s3, trainers=trainers, apis=apis, machine=machines[0]
        )


def served(api, model):
    return api.get(f"/v1/models/{model}/vectors?word=cat").json().get("version")


def test_fifty_jobs_run_exactly_once_each(cluster):
    first, second = cluster.apis
    first.upload("pets.txt", VECTORS)
    queued = [cluster.apis[n % 2].queue("many", "import", ["pets.txt"]) for n in range(50)]
    jobs = [second.succeeded(job_id) for job_id in queued]
    assert sorted(job["version"] for job in jobs) == list(range(1, 51))
    assert {job["tries"] for job in jobs} == {1}
    shares = [sum(job_id in trainer.log for job_id in queued) for trainer in cluster.trainers]
    assert sum(shares) == 50
    assert min(shares) > 0


def test_an_alias_move_reaches_the_other_replica_within_two_seconds(cluster):
    first, second = cluster.apis
    for version in (1, 2):
        first.train("moved", VECTORS, "import")
        wait_for(lambda version=version: served(second, "moved") == version)
    first.put("/v1/admin/models/moved/aliases/live", json={"version": 1})
    assert served(first, "moved") == 1
    wait_for(lambda: served(second, "moved") == 1, "the move", seconds=2)


def test_a_killed_trainers_job_resumes_on_the_other(cluster):
    api = cluster.apis[0]
    api.upload("long.txt", corpus(lines=5000))
    job_id = api.queue("long", "word2vec", ["long.txt"], params=SLOW)

    def saying(message):
        lines = {trainer: trainer.log.splitlines() for trainer in cluster.trainers}
        return [t for t in lines if any(job_id in line and message in line for line in lines[t])]

    (owner,) = wait_for(lambda: saying("checkpoint saved"))
    owner.kill()
    (heir,) = wait_for(lambda: saying("resuming from checkpoint"))
    assert heir is not owner
    assert api.post(f"/v1/admin/jobs/{job_id}/cancel").json()["tries"] == 2
    owner.start()


@pytest.mark.parametrize("name", ["postgres", "s3"])
def test_restarting_the_database_or_the_store_in_mid_run_loses_nothing(cluster, name):
    first, second = cluster.apis
    server = getattr(cluster, name)
    first.train(name, VECTORS, "import")
    wait_for(lambda: served(second, name))
    queued = [first.queue(f"{name}-more", "import", [f"{name}.txt"]) for _ in range(4)]
    wait_for(lambda: first.job(queued[0])["state"] != "queued")
    server.crash()

    for api in cluster.apis:
        assert served(api, name) == 1
        assert api.put("/v1/admin/files/refused.txt", content=b"a").status_code == 503
    wait_for(lambda: any("cannot be used" in trainer.log for trainer in cluster.trainers))
    server.start()

    assert sorted(second.succeeded(job_id)["version"] for job_id in queued) == [1, 2, 3, 4]
    verified = cluster.machine.run("verify", f"{name}-more")
    assert verified.returncode == 0, verified.stdout + verified.stderr
