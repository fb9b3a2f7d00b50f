"""Once models and uploads are deleted and pruned, nothing of their text stays."""

from sqlalchemy import event

from tests.harness.machine import settings_for
from tests.harness.publishing import folder_of, publish_blank, queue, upload
from wordkiln.service.db.jobs import Jobs
from wordkiln.service.db.versions import Versions
from wordkiln.service.maintenance.retention import Retention, prune
from wordkiln.service.maintenance.site import open_site

SECRET = "zanzibarish"
ROWS = "text,label\n" + "".join(f"{SECRET} note {row % 7},{SECRET}{row % 2}\n" for row in range(99))


def files_with_the_secret(machine):
    files = (path for path in machine.settings.data_dir.rglob("*") if path.is_file())
    return [path.name for path in files if SECRET.encode() in path.read_bytes()]


def test_nothing_of_the_text_stays_while_the_service_runs(machine):
    client = machine.up().client
    client.upload(f"{SECRET}.csv", ROWS)
    made = client.succeeded(client.queue("intents", "classifier", [f"{SECRET}.csv"]))
    failed = client.ended(client.queue("never", "import", [f"{SECRET}.csv"]))
    assert SECRET in str(made["metrics"])
    assert SECRET in failed["error"]

    client.delete("/v1/admin/models/intents").raise_for_status()
    client.delete(f"/v1/admin/files/{SECRET}.csv").raise_for_status()
    assert machine.run("prune").returncode == 0
    assert client.get("/v1/admin/jobs").json()["data"] == []
    assert files_with_the_secret(machine) == []


def test_nothing_stays_in_the_free_pages_of_a_sqlite_that_does_not_wipe_them(machine):
    site = machine.site()
    event.listen(
        site.database.engine, "checkout", lambda c, *_: c.execute("PRAGMA secure_delete=0")
    )
    upload(site, "a.txt", b"a b")
    jobs = Jobs(site.database)
    job = queue(site, text={"stop_words": [f"{SECRET}{number}" for number in range(5000)]})
    jobs.cancel(job.id)
    jobs.delete(job.id)
    assert files_with_the_secret(machine)
    prune(*site, Retention(), dry_run=False)
    assert files_with_the_secret(machine) == []


def test_prune_drops_the_copy_of_a_version_that_another_machine_deleted(s3, tmp_path):
    url = f"sqlite:///{tmp_path}/shared.db"
    shared = settings_for(tmp_path / "data", database_url=url, **s3.new_store())
    elsewhere = shared.model_copy(update={"data_dir": tmp_path / "elsewhere"})
    for model in ("kept", "gone"):
        publish_blank(shared, model)
    with open_site(shared) as here, open_site(elsewhere) as there:
        copies = [folder_of(there, model, 1) for model in ("kept", "gone")]
        Versions(here.database).delete_model("gone")
        prune(*here, Retention(), dry_run=False)
        prune(*there, Retention(), dry_run=False)
    assert [copy.exists() for copy in copies] == [True, False]
