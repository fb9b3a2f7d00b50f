"""One stored copy of a large file, on SQLite with a folder and on PostgreSQL with a bucket."""

import asyncio
import os
import shutil
from contextlib import ExitStack

import pytest

import wordkiln
from app.serving.metrics import Metrics
from app.serving.model_cache import ModelCache
from tests.harness.machine import Machine, settings_for
from tests.harness.publishing import damage, folder_of, queue, upload
from tests.harness.texts import large_vectors
from tests.harness.traps import Traps
from tests.harness.watching import ended
from trainer.job.attempt import Attempt
from wordkiln.service.db.jobs import Jobs
from wordkiln.service.db.leases import Lease, Leases
from wordkiln.service.db.objects import collect_garbage
from wordkiln.service.db.registry import Registry
from wordkiln.service.db.versions import Versions
from wordkiln.service.maintenance import transfer
from wordkiln.service.maintenance.retention import Retention, prune
from wordkiln.service.maintenance.site import open_site
from wordkiln.service.maintenance.verification import verify_all
from wordkiln.service.stores import open_store
from wordkiln.storage.footprint import Footprint

FILE = "vectors.npy"
on_either_store = pytest.mark.parametrize("place", ["folder", "bucket"], indirect=True)
on_a_bucket = pytest.mark.parametrize("place", ["bucket"], indirect=True)


class Place:
    """A database and a store, in which jobs run in this process."""

    def __init__(self, settings, site, bucket):
        self.settings, self.site, self.bucket = settings, site, bucket
        self.leases = Leases(site.database, settings)

    def publish(self, *models, seed=0):
        upload(self.site, "a.txt", large_vectors(seed))
        for model in models:
            queue(self.site, model=model, algorithm="import", alias=None)
            lease = self.leases.claim()
            with self.site.store.scratch.folder(str(lease)):
                Attempt(self.settings, *self.site, lease).run()
            self.leases.take_back(lease, None)

    def delete(self, model):
        Versions(self.site.database).delete_model(model)
        collect_garbage(*self.site)

    def records(self):
        return Registry(self.site.database).listing().all_versions()

    def copies(self):
        """Return a name for each stored copy of the large file."""
        if self.bucket:
            paths = [each["path"] for each in self.bucket.list().collect()]
            return [path for path in paths if path.startswith("shared/") or path.endswith(FILE)]
        return self.local_copies("versions")

    def local_copies(self, kind):
        paths = (self.settings.data_dir / kind).glob(f"*/{FILE}")
        return list({path.stat().st_ino: path for path in paths}.values())

    def damaged(self):
        return [finding.name for finding in verify_all(*self.site) if finding.problem]

    def damage_the_copy(self):
        [copy] = self.copies()
        if self.bucket:
            self.bucket.put(copy, bytes(self.bucket.get(copy).bytes())[:-1] + b"\xff")
        else:
            damage(copy)


@pytest.fixture
def new_place(request, tmp_path_factory):
    def new(kind):
        chosen, bucket = {}, None
        if kind == "bucket":
            s3, postgres = map(request.getfixturevalue, ("s3", "postgres"))
            chosen = s3.new_store() | {"database_url": postgres.new_database()}
            bucket = s3.client(chosen["store_url"])
        settings = settings_for(tmp_path_factory.mktemp("data"), **chosen)
        return Place(settings, stack.enter_context(open_site(settings)), bucket)

    with ExitStack() as stack:
        yield new


@pytest.fixture
def place(request, new_place):
    return new_place(request.param)


@on_either_store
def test_one_copy_stays_until_the_last_version_goes(place, tmp_path):
    place.publish("a", "b", "c")
    assert len(place.copies()) == 1
    place.delete("a")
    assert (len(place.copies()), place.damaged()) == (1, [])
    folder = folder_of(place.site, "b", 1)
    assert (wordkiln.load(folder).save(tmp_path / "saved") / FILE).stat().st_nlink == 1

    files = place.records()[0].manifest.files
    size = sum(file.bytes for file in files.values())
    for dry_run in (True, False):
        removals = prune(*place.site, Retention(keep=0), dry_run=dry_run)
        freed = [removal.bytes for removal in removals if removal.kind == "version"]
        assert freed == [size - files[FILE].bytes, size]
    assert place.copies() == place.local_copies("cache") == []


@on_either_store
def test_publishing_never_trusts_a_damaged_copy(place):
    place.publish("a", "b")
    place.damage_the_copy()
    assert place.damaged() == ["a@1", "b@1"]
    place.publish("c")
    assert place.damaged() == ([] if place.bucket else ["a@1", "b@1"])


@on_either_store
def test_a_backups_folder_repairs_a_version(place, new_place):
    place.publish("a", "b")
    transfer.copy_site(place.site, (backup := new_place("folder")).site)
    place.damage_the_copy()
    key, sound = place.records()[0].key, folder_of(backup.site, "a", 1)
    if place.bucket:
        for path in sound.iterdir():
            place.bucket.put(f"{key}/{path.name}", path)
    else:
        shutil.rmtree(place.settings.data_dir / key)
        shutil.copytree(sound, place.settings.data_dir / key)
    assert (place.damaged(), backup.damaged()) == (["b@1"], [])


@on_either_store
@pytest.mark.parametrize("moment", ["before", "after"])
def test_the_other_version_may_be_collected_during_a_publish(place, monkeypatch, moment):
    place.publish("a")
    put_version = place.site.store.put_version

    def put_and_collect(*arguments):
        if moment == "before":
            place.delete("a")
        put_version(*arguments)
        if moment == "after":
            place.delete("a")

    monkeypatch.setattr(place.site.store, "put_version", put_and_collect)
    place.publish("b")
    assert [record.name for record in place.records()] == ["b@1"]
    assert (len(place.copies()), place.damaged()) == (1, [])


@on_a_bucket
def test_a_deletion_that_arrives_late_spares_a_new_version_with_the_same_bytes(place, monkeypatch):
    place.publish("a")
    delete = place.site.store.delete

    def publish_first(key):
        if key.startswith("shared/"):
            monkeypatch.undo()
            place.publish("b")
        delete(key)

    monkeypatch.setattr(place.site.store, "delete", publish_first)
    place.delete("a")
    assert [record.name for record in place.records()] == ["b@1"]
    assert (len(place.copies()), place.damaged()) == (1, [])


@on_a_bucket
def test_what_a_job_uploads_after_it_lost_its_lease_is_collected(place, monkeypatch):
    put_version = place.site.store.put_version

    def cancel_first(*arguments):
        jobs = Jobs(place.site.database)
        job = jobs.cancel(jobs.newest()[0].id)
        place.leases.take_back(Lease(job.id, 1), None)
        collect_garbage(*place.site)
        put_version(*arguments)

    monkeypatch.setattr(place.site.store, "put_version", cancel_first)
    place.publish("a")
    assert len(place.copies()) == 1
    collect_garbage(*place.site)
    assert place.copies() == place.records() == []


@on_a_bucket
def test_a_job_killed_while_it_uploads_leaves_one_copy(place, tmp_path):
    traps = Traps(tmp_path / "traps")
    store = "wordkiln.service.s3.store.BucketStore"
    for step in ("_is_sound", "put_version"):
        traps.set("after", f"{store}.{step}")
    upload(place.site, "a.txt", large_vectors())
    job = queue(place.site, algorithm="import")
    with Machine(tmp_path / "trainer") as machine:
        machine.settings = place.settings.model_copy(update={"data_dir": tmp_path / "data"})
        machine.worker(variables=traps.variables)
        assert ended(place.site, job.id).tries == 3
    collect_garbage(*place.site)
    assert (len(place.copies()), place.damaged()) == (1, [])
    place.delete("wiki")
    assert place.copies() == []


def test_a_move_that_breaks_off_and_a_backup_keep_one_copy(new_place, monkeypatch):
    folder, bucket, backup = map(new_place, ("folder", "bucket", "folder"))
    folder.publish("a", "b", "c")
    put_version = bucket.site.store.put_version

    def break_off(key, *arguments):
        if key.startswith("versions/c-"):
            raise KeyboardInterrupt
        put_version(key, *arguments)

    monkeypatch.setattr(bucket.site.store, "put_version", break_off)
    with pytest.raises(KeyboardInterrupt):
        transfer.copy_site(folder.site, bucket.site)
    monkeypatch.undo()
    transfer.copy_site(folder.site, bucket.site)
    transfer.copy_site(bucket.site, backup.site)
    for copy in (bucket, backup):
        copy.delete("a")
        copy.publish("d")
        assert (len(copy.copies()), copy.damaged()) == (1, [])
        prune(*copy.site, Retention(keep=0), dry_run=False)
        assert copy.copies() == []


@on_a_bucket
def test_another_machine_downloads_a_shared_file_once_and_counts_it_once(place, tmp_path):
    place.publish("a", "b", "c")
    records = place.records()
    budget = Footprint(record.manifest for record in records).bytes + 50_000  # For the manifests.
    assert budget < 3 * records[0].manifest.files[FILE].bytes
    chosen = {"data_dir": tmp_path / "other", "s3_cache_bytes": budget}
    store = open_store(place.settings.model_copy(update=chosen))
    os.utime(first := store.fetch_version(records[0].key), (1, 1))
    place.bucket.delete(place.copies()[0])
    for record in records[1:]:
        store.open_verified(record.key, record.name)
    assert (first / FILE).stat().st_nlink == 3
    assert place.damaged() == ["a@1", "b@1", "c@1"]


def test_the_memory_budget_counts_a_shared_file_once(new_place):
    place = new_place("folder")
    place.publish("a", "b")
    place.publish("c", seed=1)
    records = place.records()
    files = records[0].manifest.files
    budget = 2 * sum(file.bytes for file in files.values()) - files[FILE].bytes
    cache = ModelCache(*place.site, budget, Metrics(place.site.database))

    async def loaded_after(*loading):
        for record in loading:
            await cache.load(record)
        return [record.model for record in records if record.key in cache]

    assert asyncio.run(loaded_after(*records[:2])) == ["a", "b"]
    assert asyncio.run(loaded_after(records[2])) == ["c"]
