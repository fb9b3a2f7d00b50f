"""Loading, evicting and refusing versions."""

import subprocess
import sys

import psutil
import pytest

from tests.app.queries.models import TEXT, WORDS, publish_vectors, vector_file
from tests.harness.machine import Machine
from tests.harness.processes import wait_for
from tests.harness.publishing import damage, folder_of, publish
from tests.harness.texts import TINY


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("versions"), memory_budget_bytes=1) as machine:
        yield machine


@pytest.fixture(scope="module")
def server(machine, build_model):
    for at, model in enumerate(["evicted", "evicted", "evicted", "rotten", "rotten"], 1):
        # Smaller files would be read and not mapped, and equal ones would be shared.
        filler = {f"filler{row}": [-at, 0, 0, 0] for row in range(9000)}
        publish_vectors(build_model, machine.settings, model, WORDS | filler)
    damage(folder_of(machine.site(), "rotten", 2) / "vectors.npy")
    return machine.serve()


def lookup(server, ref):
    return server.client.get(f"/v1/models/{ref}/neighbors?word=king")


def test_versions_load_on_demand_and_only_unaliased_ones_are_evicted(machine, server):
    site = machine.site()
    files = {str(folder_of(site, "evicted", n) / "vectors.npy"): n for n in (1, 2, 3)}

    def mapped():
        areas = psutil.Process(server.pid).memory_maps()
        return {files[area.path] for area in areas if area.path in files}

    assert mapped() == {3}
    for number in (1, 2, 1):
        assert lookup(server, f"evicted@{number}").json()["version"] == number
        wait_for(lambda number=number: mapped() == {number, 3}, "the other to be unmapped", 20)


def test_a_server_that_starts_on_a_damaged_version_serves_the_one_before(server):
    assert lookup(server, "rotten").json()["version"] == 1
    refusal = lookup(server, "rotten@2")
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (503, "damaged_version")
    assert "rotten@2 is damaged: vectors.npy" in refusal.json()["error"]["message"]
    assert list(server.client.get("/readyz").json()["refused"]) == ["rotten@2"]


def test_an_alias_cannot_be_moved_to_a_damaged_version(server):
    reply = server.client.put("/v1/admin/models/rotten/aliases/next", json={"version": 2})
    assert reply.json()["error"]["code"] == "damaged_version"
    assert lookup(server, "rotten@next").status_code == 404


def test_a_server_is_unready_while_an_alias_has_nothing_to_answer_with(
    machine, server, build_model
):
    folder = build_model(vector_file(WORDS), "import").folder
    damage(folder / "norms.npy")
    publish(machine.settings, folder, "broken")
    wait_for(lambda: "broken@1 is damaged" in server.client.get("/readyz").text)
    assert server.client.get("/readyz").status_code == 503
    assert lookup(server, "evicted").status_code == 200
    server.client.delete("/v1/admin/models/broken").raise_for_status()
    assert server.client.answers("/readyz")
    assert lookup(server, "broken").status_code == 404


def test_loaded_versions_answer_while_the_database_is_down(postgres, build_model, tmp_path):
    with Machine(tmp_path, database_url=postgres.new_database()) as machine:
        publish_vectors(build_model, machine.settings, "wiki")
        server = machine.serve()
        postgres.crash()
        try:
            assert server.client.get("/v1/admin/jobs").status_code == 503
            wait_for(lambda: "The database is down" in server.log)
            assert lookup(server, "wiki").status_code == 200
            assert server.client.answers("/v1/models")
            assert server.client.answers("/readyz")
            assert "wordkiln_database_up 0.0" in server.client.get("/metrics").text
        finally:
            postgres.start()
        publish_vectors(build_model, machine.settings, "wiki")
        wait_for(lambda: lookup(server, "wiki").json()["version"] == 2)


WARM_THEN_ASK = """
import gc, sys, numba, wordkiln.model
from wordkiln.words.warmup import warm_kernels

def compiled():
    kernels = (each for each in gc.get_objects() if type(each) is numba.core.registry.CPUDispatcher)
    return {(each.__name__, len(each.signatures)) for each in kernels if each.signatures}

model = wordkiln.model.load(sys.argv[1])
warm_kernels()
model._kind.warm_up()
before = compiled()
model.neighbors_batch(["king", {"text": "The King of 北京"}, "Kings"], exclude=["man"])
model.analogy("king - man + woman", method="mul")
model.lookup(["The King", "é"], missing="null")
model.phrases()
assert compiled() == before, compiled() - before
"""


def test_no_query_waits_for_the_compiler(build_model):
    params = TINY | {"buckets": 1000, "sample": 0}
    text = {"phrases": {"passes": 1}, "stop_words": ["by"]}
    version = build_model(TEXT, "fasttext", params=params, text=text)
    subprocess.run([sys.executable, "-c", WARM_THEN_ASK, version.folder], check=True)
