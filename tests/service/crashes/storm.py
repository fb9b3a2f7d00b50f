"""Kill the API and the trainer at random moments while a client works, then check every promise.

python -m tests.service.crashes.storm --kills 200
python -m tests.service.crashes.storm --kills 200 --shared
"""

import argparse
import hashlib
import itertools
import math
import random
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import httpx
import psutil

from tests.harness.locks import expire_file_locks
from tests.harness.machine import Machine
from tests.harness.postgres import running_postgres
from tests.harness.processes import wait_for
from tests.harness.s3 import S3
from tests.harness.texts import TINY, corpus, large_vectors
from tests.harness.watching import wait_until_gone
from wordkiln.service.db.files import Files
from wordkiln.service.db.jobs import Jobs
from wordkiln.service.db.registry import Registry
from wordkiln.service.maintenance.verification import verify_all
from wordkiln.storage.store import file_key

VICTIMS = ["api", "trainer", "job"]


class Customer:
    """Uploads files and queues jobs, and remembers only what the service acknowledged."""

    def __init__(self, client, jobs):
        self._client = client
        self._jobs = jobs
        self.uploads = {}
        self.job_ids = set()

    def work(self, stop):
        content = corpus(lines=2000)
        for number in itertools.count():
            if stop.wait(0.2):
                return
            with suppress(httpx.TransportError):  # Not tried again: it may or may not be there.
                self._upload(f"{number}.txt", content + str(number).encode())
                if self._jobs.load().queued < 4:
                    self._queue(f"{number}.txt")
                    if number % 2:
                        self._queue_import()

    def _upload(self, name, content):
        def slowly():
            for start in range(0, len(content), 20_000):
                time.sleep(0.01)
                yield content[start : start + 20_000]

        self._client.upload(name, slowly())
        self.uploads[name] = hashlib.sha256(content).hexdigest()

    def _queue(self, name):
        self.job_ids.add(
            self._client.queue("storm", "word2vec", [name], params=TINY | {"epochs": 40})
        )

    def _queue_import(self):
        """Queue a job whose version shares a file with every other such job's."""
        self.job_ids.add(self._client.queue("storm", "import", ["vectors.txt"], alias=None))


def storm(folder, kills, seed, seconds=math.inf, postgres=None, s3=None):
    """Raises AssertionError if a promise was broken; otherwise returns what happened."""
    deadline = time.monotonic() + seconds
    chance = random.Random(seed)
    victims = (victim for _ in itertools.count() for victim in chance.sample(VICTIMS, 3))
    # Unlimited tries: here it is never the job's fault that its process dies.
    settings = {"checkpoint_seconds": 0.02, "lease_seconds": 5, "max_tries": 10**6}
    settings |= {"database_url": postgres.new_database()} if postgres else {}
    settings |= s3.new_store() if s3 else {}
    with Machine(folder, **settings) as machine:
        stored = partial(_stored, machine, s3)
        site = machine.site()
        jobs = Jobs(site.database)
        api, trainer = machine.serve(), machine.worker()
        # On a new machine, kernels that are killed while they compile would never be ready.
        api.client.train("storm", corpus(), params=TINY)
        api.client.upload("vectors.txt", large_vectors())
        customer = Customer(api.client, jobs)
        killed, children, stop = Counter(), [], threading.Event()
        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(customer.work, stop)
            try:
                while killed.total() < kills and time.monotonic() < deadline:
                    children += trainer.children()
                    victim = next(victims)
                    _kill(victim, chance, stored, api, trainer)
                    killed[victim] += 1
            finally:
                stop.set()
            working.result()
        api.ready()
        wait_for(lambda: all(job.finished for job in jobs.newest()), "the queue to empty")
        _check(stored, site, customer)
        newest = max(job.version for job in jobs.newest())
        assert api.client.get(f"/v1/models/storm@{newest}/neighbors?word=w1").is_success
        children += trainer.children()
        trainer.kill()
        wait_until_gone(children)
        return {
            "kills": dict(killed),
            "uploads": len(customer.uploads),
            "jobs": len(jobs.newest()),
            "tries": sum(job.tries for job in jobs.newest()),
            "resumed": trainer.log.count("resuming from checkpoint"),
        }


def _stored(machine, s3, pattern):
    """The paths that match, in the bucket if there is one and the path belongs there."""
    kind, folder = pattern.partition("/")[0], machine.settings.data_dir
    if not s3 or kind == "tmp":
        return {str(path.relative_to(folder)) for path in folder.glob(pattern)}
    objects = s3.client(machine.settings.store_url).list(kind).collect()
    return {"/".join(each["path"].split("/")[:2]) for each in objects}


def _kill(victim, chance, stored, api, trainer):
    """Kill a process while it is at work, rather than while it is starting."""
    if victim == "api":
        api.ready()
        time.sleep(chance.uniform(0, 0.6))
        api.kill()
        api.start()
        return
    sign = chance.choice(["tmp/*/work", "checkpoints/*"])
    earlier = stored(sign)
    wait_for(lambda: stored(sign) - earlier, f"a new {sign}")
    time.sleep(chance.uniform(0, 0.3))
    if victim == "trainer":
        trainer.kill()
        trainer.start()
    else:
        wait_for(lambda: _kill_children(trainer), "a job's process")


def _kill_children(trainer):
    for child in trainer.children():
        with suppress(psutil.NoSuchProcess):
            child.kill()
            return True
    return False


def _check(stored, site, customer):
    files = {file.name: file.sha256 for file in Files(*site).all()}
    assert customer.uploads.items() <= files.items(), "an acknowledged upload was lost"

    jobs = Jobs(site.database).newest()
    assert customer.job_ids <= {job.id for job in jobs}, "an acknowledged job was lost"
    assert not [job for job in jobs if job.state != "succeeded"]
    versions = Registry(site.database).listing().all_versions()
    assert [version.number for version in versions] == list(range(1, len(jobs) + 1))
    assert {v.job_id: v.number for v in versions} == {job.id: job.version for job in jobs}
    assert not [finding for finding in verify_all(*site) if finding.problem]

    imported = [version.key for version in versions if version.manifest.algorithm == "import"]
    copies = {(site.store.fetch_version(key) / "vectors.npy").stat().st_ino for key in imported}
    objects = {site.store.links(key).get("vectors.npy") for key in imported}
    assert len(copies) == len(objects) <= 1, "a shared file was stored twice"

    expire_file_locks(site.database)
    expected = {
        "files": set(map(file_key, files.values())),
        "versions": {version.key for version in versions},
        "shared": {key for version in versions for key in site.store.links(version.key).values()},
        "checkpoints": set(),
        "tmp": set(),
    }
    for kind, keys in expected.items():
        wait_for(lambda kind=kind, keys=keys: stored(f"{kind}/*") == keys, f"a tidy {kind}/")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop killing after this")
    parser.add_argument("--shared", action="store_true", help="use PostgreSQL and S3")
    options = vars(parser.parse_args())
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wordkiln-storm-")))
        if options.pop("shared"):
            (bucket := folder / "s3").mkdir()
            options["postgres"] = stack.enter_context(running_postgres())
            options["s3"] = stack.enter_context(closing(S3(bucket))).start()
        print("Nothing was lost:", storm(folder, **options))
