import os
import shutil
import stat
from pathlib import Path

import pytest

from tests.harness.machine import settings_for
from tests.harness.programs import ROOT
from tests.harness.publishing import folder_of, publish_blank, upload
from wordkiln.service.maintenance.retention import Retention, prune
from wordkiln.service.maintenance.site import open_site
from wordkiln.service.stores import open_store
from wordkiln.storage.store import file_key

RELEASED = ROOT / "tests/releases/0.2.0/data"
THEIRS = [
    "notes.txt",
    "tmp/drafts/a.txt",
    "tmp/0123456789abcdef/a.txt",
    "tmp/2024-01/a.txt",
    "files/a.txt",
    "versions/one/a.txt",
    "cache/pages/a.txt",
]


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def readable_by_others(root):
    """The files that another account could reach and read."""
    found = []
    for path in root.iterdir() if mode(root) & 0o011 else []:
        if path.is_dir():
            found += readable_by_others(path)
        elif mode(path) & 0o044:
            found.append(path)
    return found


def add_their_files(root):
    for name in THEIRS:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("mine")
    return sorted(root / name for name in THEIRS)


def released_folder(root):
    shutil.copytree(RELEASED, root)
    for path in [root, *root.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)


@pytest.mark.parametrize("start", [lambda root: None, Path.mkdir, released_folder])
def test_a_data_folder_is_private_whether_new_empty_or_from_a_release(tmp_path, start):
    start(tmp_path / "data")
    with open_site(settings_for(tmp_path / "data")):
        assert mode(tmp_path / "data") == 0o700


@pytest.mark.parametrize("start", [Path.mkdir, released_folder])
def test_in_a_users_own_folder_only_our_entries_are_private_or_deleted(tmp_path, start):
    start(root := tmp_path / "project")
    theirs = add_their_files(root)
    settings = settings_for(root)
    with open_site(settings) as site, site.store.scratch.folder() as scratch:
        (scratch / "text").write_text("private")
        upload(site, "a.txt", b"private")
        publish_blank(settings, "new", alias=None)
        assert sorted(readable_by_others(root)) == theirs
        prune(*site, Retention(keep=0, uploads=True), dry_run=False)
    assert [path.read_text() for path in theirs] == ["mine"] * len(theirs)
    assert {mode(folder) for folder in (root, root / "tmp", root / "files")} == {0o755}


def test_a_full_cache_evicts_nothing_of_the_users(s3, tmp_path):
    settings = settings_for(tmp_path / "data", s3_cache_bytes=1, **s3.new_store())
    theirs = add_their_files(settings.data_dir)
    os.utime(settings.data_dir / "cache/pages", (0, 0))
    publish_blank(settings, "wiki")
    with open_site(settings) as site:
        assert mode(folder_of(site, "wiki", 1)) == 0o700
        prune(*site, Retention(), dry_run=False)
    assert all(path.exists() for path in theirs)


def test_a_backup_is_private_and_refuses_a_folder_of_the_users(machine, tmp_path):
    file = upload(machine.site(), "a.txt", b"private")
    theirs = add_their_files(tmp_path / "project")
    refused = machine.run("backup", tmp_path / "project")
    assert (refused.returncode, "new or empty folder" in refused.stderr) == (1, True)
    assert sorted(path for path in (tmp_path / "project").rglob("*") if path.is_file()) == theirs

    assert machine.run("backup", tmp_path / "backup").returncode == 0
    assert mode(tmp_path / "backup") == 0o700
    assert open_store(settings_for(tmp_path / "backup")).has_file(file_key(file.sha256))
