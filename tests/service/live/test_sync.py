"""`wordkiln sync` makes an index match a folder."""

import json
import shutil
import zipfile
from contextlib import closing

import pytest

import wordkiln
from tests.harness.admin import ADMIN_KEY
from tests.harness.processes import Process, wait_for
from wordkiln.errors import InvalidInput, TrainingWarning
from wordkiln.service.processes import command

FILES = {
    "cards/pin.md": "---\ntopic: cards\n---\n# PINs\n\n## Resetting\n\nOpen the app.\n",
    "hours.html": "<title>Hours</title><p>We open at nine.</p>",
    "site.js": "let secret = 1",
    "faq.csv": "question,answer\nWhy?,Because\nHow?,Thus\n",
    "notes.txt": "Plain notes",
}

pytestmark = pytest.mark.filterwarnings("ignore:.*skipped")


@pytest.fixture(scope="module")
def client(service):
    with wordkiln.Client(service.url, ADMIN_KEY) as client:
        yield client


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs/cards").mkdir(parents=True)
    for name, text in FILES.items():
        (tmp_path / "docs" / name).write_text(text)
    return tmp_path / "docs"


def counts(reply):
    return reply["added"], reply["replaced"], reply["removed"]


def test_a_synced_index_equals_a_fresh_one(client, folder):
    client.train("synced", folder, "index")
    (folder / "notes.txt").touch()
    assert client.sync("synced", folder)["version"] == 1
    (folder / "cards/pin.md").write_text(
        FILES["cards/pin.md"] + "\n## Blocking\n\nCall the bank.\n"
    )
    (folder / "faq.csv").write_text("question,answer\nWhen?,Now\n")
    (folder / "notes.txt").rename(folder / "moved.txt")
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("inner.txt", "Packed away")
    assert counts(client.sync("synced", folder)) == (2, 2, 2)
    assert counts(client.sync("synced", folder)) == (0, 0, 0)
    synced, fresh = client.model("synced"), wordkiln.train(files=folder, algorithm="index")
    assert sorted(synced.documents().data) == sorted(fresh.documents().data)
    [hit] = synced.search("bank", 1, filter={"topic": "cards"})
    assert (hit.title, hit.section) == ("PINs", ["PINs", "Blocking"])


def test_a_missing_or_empty_folder_and_a_damaged_file_remove_nothing(client, folder):
    shutil.copy(folder / "notes.txt", folder / "report.pdf")
    assert counts(client.sync("kept", folder)) == (5, 0, 0)
    (folder / "hours.html").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0")
    (folder / "notes.txt").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0")
    with pytest.warns(TrainingWarning):
        assert client.sync("kept", folder)["removed"] == 0
    shutil.rmtree(folder)
    for cause in ("no folder", "no files"):
        with pytest.raises(InvalidInput, match=cause):
            client.sync("kept", folder)
        folder.mkdir(exist_ok=True)
    (folder / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0")
    with pytest.raises(InvalidInput, match="no document"), pytest.warns(TrainingWarning):
        client.sync("kept", folder)
    assert client.model("kept").documents().total == 5


def test_an_index_of_records_is_not_replaced_by_a_folder(client, folder):
    client.train("records", algorithm="index", texts=["a hat"])
    with pytest.raises(InvalidInput, match="not an index of a folder"):
        client.sync("records", folder)


def test_watching_follows_changes_and_outlives_the_folder(client, service, folder):
    arguments = command(
        "wordkiln", "sync", "watched", folder, "--watch", "--json", "--url", service.url
    )
    log = folder.parent / "log"
    with closing(Process(arguments, log, env=service.settings.environment())) as watcher:
        watcher.start().wait_until(lambda: "}" in watcher.log, "the first sync")
        assert json.loads(watcher.log[watcher.log.index("{") :])["added"] == 5
        away = folder.rename(folder.with_name("away"))
        watcher.wait_until(lambda: "no folder" in watcher.log, "the refusal")
        (away / "new.txt").write_text("zebra")
        away.rename(folder)
        wait_for(lambda: client.model("watched").search("zebra"), "the new file")
