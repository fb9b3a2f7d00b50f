import os
import signal

import pytest

from tests.harness.processes import wait_for
from tests.harness.publishing import damage, folder_of, queue, upload
from tests.harness.texts import TINY, VECTORS, corpus
from tests.harness.traps import Traps
from tests.harness.watching import ended, job_when, queue_training, wait_until_gone
from wordkiln.service.db.jobs import Jobs
from wordkiln.service.db.registry import Registry

SAVE = "trainer.job.checkpoints.Checkpoints.save"
REPORT = "trainer.job.progress.ProgressTracker.update"
STEADY = TINY | {"epochs": 4}


@pytest.fixture
def traps(tmp_path):
    return Traps(tmp_path / "traps")


def is_training(job):
    return job.progress.loss is not None


@pytest.mark.parametrize("algorithm", ["word2vec", "glove"])
def test_a_killed_trainer_resumes_to_the_same_bytes(machine, traps, build_model, algorithm):
    site = machine.site()
    job_id = queue_training(site, STEADY, algorithm=algorithm)
    traps.set("after", SAVE, with_parent=True)
    # The lease outlasts the test, so the job comes back only if the dead try is noticed.
    machine.worker(variables=traps.variables, checkpoint_seconds=1e-6, lease_seconds=3600).wait()
    second = machine.worker()

    job = ended(site, job_id)
    assert (job.state, job.tries, job.version) == ("succeeded", 2, 1)
    assert "resuming from checkpoint" in second.log
    unbroken = build_model(corpus(lines=5000), algorithm, params=STEADY)
    resumed = Registry(site.database).listing().versions["wiki"][1]
    assert resumed.manifest.files == unbroken.manifest.files
    wait_for(lambda: machine.stored("checkpoints") == machine.stored("tmp") == [])


def test_sigterm_checkpoints_and_hands_the_job_back(machine):
    site = machine.site()
    job_id = queue_training(site)
    first = machine.worker(checkpoint_seconds=3600, max_tries=1)
    running = job_when(site, job_id, lambda job: job.progress.seconds_left)
    assert running.progress.words_per_second > 0
    assert first.stop() == 0
    assert Jobs(site.database).get(job_id).state == "queued"
    assert (len(machine.stored("checkpoints")), machine.stored("tmp")) == (1, [])

    second = machine.worker()
    wait_for(lambda: "resuming from checkpoint" in second.log)


def test_a_damaged_checkpoint_costs_the_work_but_not_the_job(machine, traps):
    site = machine.site()
    job_id = queue_training(site, STEADY)
    traps.set("after", SAVE, with_parent=True)
    machine.worker(variables=traps.variables, checkpoint_seconds=1e-6).wait()
    damage(next(machine.settings.data_dir.glob("checkpoints/*/*.npy")))
    machine.worker()
    job = ended(site, job_id)
    assert job.state == "succeeded"
    assert "started again" in job.warnings[0]


def test_a_job_runs_at_low_priority_and_cancelling_ends_its_process(machine):
    site = machine.site()
    job_id = queue_training(site)
    worker = machine.worker(trainer_nice=1)
    job_when(site, job_id, is_training)
    (child,) = worker.children()
    priorities = {os.getpriority(os.PRIO_PROCESS, thread.id) for thread in child.threads()}
    assert priorities == {min(19, os.nice(0) + 1)}
    Jobs(site.database).cancel(job_id)
    wait_until_gone([child])
    wait_for(lambda: machine.stored("tmp") == [])
    assert worker.running
    assert machine.stored("versions") == []


def test_a_job_that_keeps_dying_fails_with_the_cause_and_the_next_one_runs(machine, traps):
    site = machine.site()
    job_id = queue_training(site)
    upload(site, "vectors.txt", VECTORS)
    behind = queue(site, algorithm="import", files=["vectors.txt"])
    for when in ("before", "after"):
        traps.set(when, REPORT)
    machine.worker(variables=traps.variables, max_tries=2)
    job = ended(site, job_id)
    assert (job.state, job.tries) == ("failed", 2)
    assert "SIGKILL" in job.error
    assert ended(site, behind.id).version == 1


def test_a_trainer_paused_past_its_lease_cannot_publish(machine, traps):
    site = machine.site()
    upload(site, "a.txt", VECTORS)
    job = queue(site, algorithm="import")
    traps.set("before", "wordkiln.storage.store.FolderStore.put_version", signal.SIGSTOP)
    sleeper = machine.worker(variables=traps.variables, lease_seconds=3)
    wait_for(lambda: not traps.armed)
    (child,) = sleeper.children()
    wait_for(lambda: child.status() == "stopped")
    sleeper.send(signal.SIGSTOP)
    machine.worker()
    published = ended(site, job.id)

    child.resume()  # Alone, so that only the database stands in its way.
    wait_until_gone([child])
    sleeper.send(signal.SIGCONT)
    assert "job given up" in sleeper.log
    assert Jobs(site.database).get(job.id) == published
    assert list(Registry(site.database).listing().versions["wiki"]) == [1]
    wait_for(lambda: machine.stored("versions") == [folder_of(site, "wiki", 1).name])
