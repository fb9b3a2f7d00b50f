import json
import shutil

import pytest
from sqlalchemy import update

from tests.harness.machine import settings_for
from tests.harness.publishing import damage, folder_of, publish_blank, queue, upload
from wordkiln.errors import Conflict, DamagedVersion
from wordkiln.service.db import tables
from wordkiln.service.db.aliases import Aliases
from wordkiln.service.db.files import Files
from wordkiln.service.db.jobs import Jobs
from wordkiln.service.db.leases import Leases
from wordkiln.service.db.objects import collect_garbage
from wordkiln.service.db.registry import Registry
from wordkiln.service.db.versions import Versions
from wordkiln.service.maintenance.retention import Retention, prune
from wordkiln.service.maintenance.site import open_site
from wordkiln.service.maintenance.transfer import copy_site
from wordkiln.service.maintenance.verification import verify_all


def version_names(site):
    return [version.name for version in Registry(site.database).listing().all_versions()]


def test_verify_names_each_damaged_thing_and_fails(machine):
    site = machine.site()
    for _ in range(5):
        publish_blank(machine.settings, "wiki")
    file = upload(site, "a.txt", b"a b")
    assert machine.run("verify").returncode == 0

    damage(folder_of(site, "wiki", 1) / "vectors.npy")
    shutil.rmtree(folder_of(site, "wiki", 2))
    for number, change in {3: {"dim": 7}, 4: {"format_version": 99}}.items():
        manifest = folder_of(site, "wiki", number) / "manifest.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    damage(machine.settings.data_dir / "files" / file.sha256)
    result = machine.run("verify", "--json")
    problems = {found["name"]: found["problem"] for found in json.loads(result.stdout)["data"]}
    assert result.returncode == 1
    assert "wiki@1, wiki@2, wiki@3, wiki@4, a.txt" in result.stderr
    assert "Upgrade Wordkiln" in problems["wiki@4"]
    assert problems["wiki@5"] is None


def test_uploading_a_file_again_repairs_it(machine):
    site = machine.site()
    damage(machine.settings.data_dir / "files" / upload(site, "a.txt", b"a b").sha256)
    upload(site, "a.txt", b"a b")
    assert [finding.problem for finding in verify_all(*site)] == [None]


def test_verify_refuses_a_folder_that_holds_no_service(machine):
    result = machine.run("verify")
    assert (result.returncode, machine.settings.data_dir.exists()) == (1, False)
    assert "not a Wordkiln data folder" in result.stderr


def test_prune_spares_the_newest_and_what_an_alias_or_a_job_needs(any_site, any_settings):
    for _ in range(6):
        publish_blank(any_settings, "wiki", alias=None)
    Aliases(any_site.database).set("wiki", "live", 1)
    upload(any_site, "a.txt", b"needed")
    upload(any_site, "b.txt", b"not needed")
    queue(any_site, base="wiki@3")
    rule = Retention(keep=2, uploads=True)

    planned = prune(*any_site, rule, dry_run=True)
    assert [removal.name for removal in planned] == ["wiki@2", "wiki@4", "b.txt"]
    assert len(version_names(any_site)) == 6
    assert prune(*any_site, rule, dry_run=False) == planned
    assert version_names(any_site) == ["wiki@1", "wiki@3", "wiki@5", "wiki@6"]
    assert len(list((any_settings.data_dir / "versions").iterdir())) == 4
    assert len(list((any_settings.data_dir / "files").iterdir())) == 1


def test_prune_keeps_the_version_that_a_rollback_needs(any_site, any_settings):
    for alias in ("live", "live", None, None, None, "live"):
        publish_blank(any_settings, "wiki", alias)
    prune(*any_site, Retention(keep=3), dry_run=False)
    assert version_names(any_site) == ["wiki@2", "wiki@4", "wiki@5", "wiki@6"]
    prune(*any_site, Retention(keep=0), dry_run=False)
    assert version_names(any_site) == ["wiki@6"]


def test_prune_keeps_an_ended_job_while_an_older_version_stays(any_site, any_settings):
    upload(any_site, "a.txt", b"a b")
    publish_blank(any_settings, "wiki")
    jobs = Jobs(any_site.database)
    recent, orphan = (jobs.cancel(queue(any_site, model=name).id) for name in ("wiki", "news"))
    waiting = queue(any_site, model="news")
    assert prune(*any_site, Retention(days=1), dry_run=False) == []
    assert prune(*any_site, Retention(model="wiki"), dry_run=False) == []
    planned = prune(*any_site, Retention(), dry_run=True)
    assert [removal[:2] for removal in planned] == [("job", orphan.id)]
    assert prune(*any_site, Retention(), dry_run=False) == planned
    assert [job.id for job in jobs.newest()] == [waiting.id, recent.id]


def test_prune_can_be_limited_to_one_model_and_to_old_versions(machine):
    site = machine.site()
    for model in ("wiki", "news"):
        publish_blank(machine.settings, model, alias=None)
    with site.database.writing() as connection:
        connection.execute(update(tables.versions).values(created=0))
    publish_blank(machine.settings, "wiki", alias=None)
    result = machine.run("prune", "wiki", "--keep", 0, "--older-than", 30)
    assert "wiki@1" in result.stdout
    assert version_names(site) == ["news@1", "wiki@2"]


def test_a_copy_has_the_rows_and_bytes_and_carries_on_from_them(machine, any_site, any_settings):
    source = machine.site()
    for _ in range(3):
        publish_blank(machine.settings, "wiki", alias=None)
    Aliases(source.database).set("wiki", "live", 2)
    Versions(source.database).delete("wiki", 3)
    pinned = upload(source, "a.txt", b"only the job knows this")
    job = queue(source)
    upload(source, "a.txt", b"replaced")
    Leases(source.database, machine.settings).claim()

    assert copy_site(source, any_site) == {"versions": 2, "files": 1, "jobs": 1}
    collect_garbage(*any_site)
    listings = [Registry(site.database).listing() for site in (source, any_site)]
    assert listings[0].versions == listings[1].versions
    assert Files(*source).all() == Files(*any_site).all()
    assert not any(finding.problem for finding in verify_all(*any_site))
    assert any_site.store.fetch_verified(pinned.sha256, "a.txt", machine.folder).exists()
    assert Jobs(any_site.database).get(job.id).state == "queued"
    assert publish_blank(any_settings, "wiki") == 4
    later = queue(any_site)
    assert [job.id for job in Jobs(any_site.database).newest()] == [later.id, job.id]
    with pytest.raises(Conflict, match="already has"):
        copy_site(source, any_site)


def test_a_copy_refuses_a_damaged_version_and_leaves_the_target_empty(machine, tmp_path):
    source = machine.site()
    publish_blank(machine.settings, "wiki")
    damage(folder_of(source, "wiki", 1) / "vectors.npy")
    with open_site(settings_for(tmp_path / "backup")) as target:
        with pytest.raises(DamagedVersion, match="wiki@1"):
            copy_site(source, target)
        assert version_names(target) == []


def test_a_copy_copes_with_a_version_deleted_while_it_runs(machine, tmp_path, monkeypatch):
    source = machine.site()
    for _ in range(2):
        publish_blank(machine.settings, "wiki")

    def delete_first(*arguments, **keywords):
        monkeypatch.undo()
        prune(*source, Retention(keep=0), dry_run=False)
        return source.store.fetch_version(*arguments, **keywords)

    monkeypatch.setattr(source.store, "fetch_version", delete_first)
    with open_site(settings_for(tmp_path / "backup")) as target:
        copy_site(source, target)
        assert version_names(target) == ["wiki@2"]
