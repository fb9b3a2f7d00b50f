import pytest

from tests.harness.machine import Machine
from tests.harness.publishing import publish, upload
from tests.harness.texts import VECTORS
from wordkiln.service.maintenance.verification import verify_all


@pytest.mark.parametrize("store", ["a bucket", "the same folder"])
def test_restore_moves_a_data_folder_to_postgresql(machine, postgres, s3, build_model, store):
    upload(machine.site(), "pets.txt", VECTORS)
    publish(machine.settings, build_model(VECTORS, "import").folder, "pets")
    place = s3.new_store() if store == "a bucket" else {"data_dir": machine.settings.data_dir}
    with Machine(machine.folder / "new", database_url=postgres.new_database(), **place) as new:
        moved = new.run("restore", machine.settings.data_dir)
        assert moved.returncode == 0, moved.stderr
        findings = [(finding.name, finding.problem) for finding in verify_all(*new.site())]
        assert findings == [("pets@1", None), ("pets.txt", None)]
        answer = new.serve().client.get("/v1/models/pets/neighbors?word=cat").json()
        assert answer["results"][0]["word"] == "dog"
