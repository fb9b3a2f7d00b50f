from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.harness.locks import expire_file_locks
from tests.harness.publishing import publish_blank, queue, upload
from wordkiln.errors import Conflict
from wordkiln.service.db.files import Files
from wordkiln.service.db.jobs import Jobs
from wordkiln.service.db.leases import Leases
from wordkiln.service.db.objects import collect_garbage
from wordkiln.service.db.versions import Versions
from wordkiln.service.maintenance.site import open_site
from wordkiln.storage.store import file_key


def survives(site, file):
    collect_garbage(*site)
    return site.store.has_file(file_key(file.sha256))


def test_content_stays_until_its_last_name_goes(any_site):
    file = upload(any_site, "a.txt", b"same")
    upload(any_site, "b.txt", b"same")
    Files(*any_site).delete("a.txt")
    assert survives(any_site, file)
    upload(any_site, "b.txt", b"other")
    assert not survives(any_site, file)


def test_a_job_keeps_the_content_it_was_queued_with_until_its_process_has_gone(
    any_site, any_settings
):
    file = upload(any_site, "a.txt", b"first")
    job = queue(any_site)
    upload(any_site, "a.txt", b"second")
    leases = Leases(any_site.database, any_settings)
    lease = leases.claim()
    assert leases.assignment(lease).pins.files == {"a.txt": file.sha256}
    Jobs(any_site.database).cancel(job.id)
    assert survives(any_site, file)
    leases.take_back(lease, None)
    assert not survives(any_site, file)


@pytest.mark.parametrize("field", ["base", "align_to"])
def test_a_job_pins_the_version_that_an_alias_meant_when_it_was_queued(
    any_site, any_settings, field
):
    upload(any_site, "a.txt", b"a b")
    publish_blank(any_settings, "wiki")
    job = queue(any_site, params={"dim": 2}, **{field: "wiki"})
    publish_blank(any_settings, "wiki")
    leases = Leases(any_site.database, any_settings)
    assert getattr(leases.assignment(leases.claim()).pins, field).name == "wiki@1"
    with pytest.raises(Conflict, match=job.id):
        Versions(any_site.database).delete("wiki", 1)
    with pytest.raises(Conflict, match=job.id):
        Versions(any_site.database).delete_model("wiki")


def test_an_upload_that_is_collected_after_its_lock_expired_is_stored_again(any_site, monkeypatch):
    put_file = any_site.store.put_file

    def put_then_collect(key, path):
        put_file(key, path)
        collect_garbage(*any_site)
        assert any_site.store.has_file(key)
        expire_file_locks(any_site.database)
        collect_garbage(*any_site)
        assert not any_site.store.has_file(key)
        monkeypatch.undo()

    monkeypatch.setattr(any_site.store, "put_file", put_then_collect)
    assert survives(any_site, upload(any_site, "a.txt", b"a b"))


def test_an_upload_waits_for_a_deletion_of_the_same_bytes(any_site, monkeypatch):
    upload(any_site, "a.txt", b"a b")
    Files(*any_site).delete("a.txt")
    delete, uploads = any_site.store.delete, []

    def delete_late(key):
        uploads.append(pool.submit(upload, any_site, "b.txt", b"a b"))
        assert not wait(uploads, timeout=0.3).done
        delete(key)

    with ThreadPoolExecutor(1) as pool, monkeypatch.context() as patch:
        patch.setattr(any_site.store, "delete", delete_late)
        collect_garbage(*any_site)
    assert survives(any_site, uploads[0].result())


def test_the_store_is_never_called_inside_a_transaction(any_site, any_settings):
    calls = []

    class WatchedStore:
        def __getattr__(self, name):
            calls.append((name, any_site.database.engine.pool.checkedout()))
            return getattr(any_site.store, name)

    site = any_site._replace(store=WatchedStore())
    publish_blank(any_settings, "wiki", alias=None)
    Versions(site.database).delete("wiki", 1)
    for content in (b"first", b"second"):
        upload(site, "a.txt", content)
    collect_garbage(*site)
    assert calls.count(("delete", 0)) == 2
    assert not [name for name, transactions in calls if transactions]


def test_a_new_database_destroys_nothing_in_an_old_store(machine, tmp_path):
    upload(machine.site(), "a.txt", b"a b")
    publish_blank(machine.settings, "wiki")
    mistaken = machine.settings.model_copy(update={"database_url": f"sqlite:///{tmp_path}/new.db"})
    with open_site(mistaken) as site:
        collect_garbage(*site)
    assert len(machine.stored("files")) == len(machine.stored("versions")) == 1
