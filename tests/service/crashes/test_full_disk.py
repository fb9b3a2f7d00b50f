import random
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness.machine import Machine
from tests.harness.texts import VECTORS
from wordkiln.service.processes import command

LARGE = random.Random(0).randbytes(8_000_000)
# Under two megabytes of text, which become over four of arrays.
WIDE = "".join(f"w{row} {' '.join('1' * 100)}\n" for row in range(9000)).encode()


@pytest.fixture(params=["a real small disk", "a limit on file size"])
def cramped(request, tmp_path):
    """`wordkiln up`, with room for neither LARGE nor a version made from WIDE."""
    with Machine(tmp_path) as machine:
        if request.param == "a limit on file size":
            wrapper = ["sh", "-c", 'ulimit -f 6000 && exec "$@"', "sh"]  # In blocks of 512 bytes.
        else:
            machine.settings.data_dir.mkdir()
            # The mount is in a namespace of its own, and goes with the process.
            mount = 'mount -t tmpfs -o size=6m tmpfs "$0" && exec "$@"'
            wrapper = ["unshare", "-rm", "sh", "-c", mount, machine.settings.data_dir]
            if not shutil.which("unshare") or subprocess.call([*wrapper, "true"]):
                pytest.skip("needs to mount a small disk in a namespace")
        yield machine.up(wrapper=wrapper).client


def test_a_full_disk_fails_the_upload_or_job_and_nothing_else(cramped):
    cramped.train("pets", VECTORS, "import")

    refusal = cramped.put("/v1/admin/files/large", content=LARGE)
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (503, "disk_full")
    cramped.upload("wide.txt", WIDE)
    job = cramped.ended(cramped.queue("pets", "import", ["wide.txt"]))
    assert (job["state"], job["tries"]) == ("failed", 1)
    assert "disk is full" in job["error"]

    assert cramped.get("/v1/models/pets/neighbors?word=cat").json()["version"] == 1
    assert cramped.delete("/v1/admin/files/wide.txt").is_success
    assert cramped.train("pets", VECTORS, "import")["version"] == 2


def test_on_a_full_disk_jobs_fail_or_are_cancelled_and_prune_frees_space(machine):
    (data := machine.settings.data_dir).mkdir()
    mount = 'mount -t tmpfs -o size=12m tmpfs "$0" && echo && exec cat'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", mount, data], **pipes) as disk:
        if not disk.stdout.readline():
            pytest.skip("needs to mount a small disk in a namespace")
        inside = ["nsenter", "-t", str(disk.pid), "-U", "-m", "--preserve-credentials"]
        seen = Path(f"/proc/{disk.pid}/root{data}")

        def fill(leaving):
            with (seen / "filler").open("ab") as filler:
                filler.write(bytes(max(0, shutil.disk_usage(seen).free - leaving)))

        server = machine.serve(wrapper=inside)
        client = server.client
        client.upload("large.txt", LARGE[:4_000_000])
        client.upload("pets.txt", VECTORS)
        fill(100_000)
        jobs = [client.queue("pets", "import", ["pets.txt"]) for _ in range(20)]
        fill(0)
        for job in jobs[1:]:
            assert client.post(f"/v1/admin/jobs/{job}/cancel").json()["state"] == "cancelled"
        fill(0)
        worker = machine.worker(wrapper=inside)
        assert "disk is full" in client.ended(jobs[0])["error"]

        worker.close()
        server.close()
        fill(0)
        pruning = [*inside, *command("wordkiln", "prune", "--uploads")]
        subprocess.run(pruning, env=machine.environment(), check=True)
        assert shutil.disk_usage(seen).free > 2_500_000
