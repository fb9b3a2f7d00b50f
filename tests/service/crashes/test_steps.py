"""SIGKILL at each step of uploading and of publishing."""

import httpx
import pytest

from tests.harness.locks import expire_file_locks
from tests.harness.processes import wait_for
from tests.harness.publishing import folder_of, publish, queue, upload
from tests.harness.texts import large_vectors
from tests.harness.traps import Traps
from tests.harness.watching import ended
from wordkiln.service.db.aliases import Aliases
from wordkiln.service.db.files import Files
from wordkiln.service.db.objects import collect_garbage
from wordkiln.service.maintenance.verification import verify_all

STORE = "wordkiln.storage.store.FolderStore"

PUBLISHING = [
    ("before", "wordkiln.jobs.run.write_version"),  # Nothing is written yet.
    ("before", "wordkiln.service.db.leases.Leases.reserving"),  # Written, in the scratch folder.
    ("before", f"{STORE}.put_version"),  # Its key is reserved.
    ("after", "wordkiln.storage.hard_links.matches_checksum"),  # A second link, not yet renamed.
    ("after", f"{STORE}.put_version"),  # In the store, with no row.
    ("after", "trainer.job.publishing.add_version"),  # A row, not committed.
    ("after", "trainer.job.publishing.finish"),  # Every row, not committed.
    ("after", "trainer.job.attempt.Attempt.run"),  # Committed, with the scratch folder still there.
]
UPLOADING = [
    ("before", "wordkiln.service.db.files.Files.add"),  # Received, in the scratch folder.
    ("before", f"{STORE}._move_in"),  # Its key is registered.
    (
        "after",
        "wordkiln.service.db.files._set_name",
    ),  # In the store, with a name that is not committed.
    ("after", "wordkiln.service.db.files.Files.add"),  # Committed, but not acknowledged.
]


def test_a_job_killed_at_every_step_of_publishing_makes_one_version(machine, build_model, tmp_path):
    site = machine.site()
    publish(machine.settings, build_model(large_vectors(), "import").folder, "same")
    upload(site, "a.txt", large_vectors())
    job = queue(site, algorithm="import")
    traps = Traps(tmp_path / "traps")
    for step in PUBLISHING:
        traps.set(*step)
    machine.worker(variables=traps.variables, max_tries=10)

    job = ended(site, job.id)
    assert (job.state, job.version, job.tries) == ("succeeded", 1, len(PUBLISHING))
    assert len(Aliases(site.database).moves("wiki")) == 1
    assert not any(finding.problem for finding in verify_all(*site))
    folders = [folder_of(site, model, 1) for model in ("same", "wiki")]
    wait_for(lambda: machine.stored("versions") == [folder.name for folder in folders])
    wait_for(lambda: traps.armed == machine.stored("tmp") == [])
    assert [(folder / "vectors.npy").stat().st_nlink for folder in folders] == [2, 2]


def test_an_upload_killed_at_any_step_leaves_the_old_file_or_the_new(machine, tmp_path):
    site = machine.site()
    upload(site, "a.txt", b"old")
    traps = Traps(tmp_path / "traps")
    for step in UPLOADING:
        traps.set(*step)
    server = machine.serve(variables=traps.variables)
    sizes = []
    for _ in UPLOADING:
        with pytest.raises(httpx.TransportError):
            server.client.upload("a.txt", b"the new one")
        server.wait()
        server.start().ready()
        expire_file_locks(site.database)
        collect_garbage(*site)
        (file,) = Files(*site).all()
        assert (machine.stored("files"), machine.stored("tmp")) == ([file.sha256], [])
        assert not any(finding.problem for finding in verify_all(*site))
        sizes.append(file.bytes)
    assert (sizes, traps.armed) == ([3, 3, 3, 11], [])
