import asyncio

from app.serving import model_cache
from app.serving.metrics import Metrics
from tests.harness.publishing import publish
from tests.harness.texts import VECTORS
from wordkiln.service.db.registry import Registry
from wordkiln.storage import footprint


def test_live_follows_past_the_limit_on_descriptors(machine, build_model):
    folder = build_model(VECTORS, "import").folder
    for _ in range(25):
        publish(machine.settings, folder, "pets", alias=None)
    client = machine.serve(wrapper=["sh", "-c", 'ulimit -n 100 && exec "$@"', "sh"]).client
    for number in range(1, 26):
        client.put("/v1/admin/models/pets/aliases/live", json={"version": number})
        assert client.get("/v1/models/pets/neighbors?word=cat").json()["version"] == number


def test_versions_are_evicted_before_mappings_run_out(machine, build_model, monkeypatch):
    version = build_model(VECTORS, "import")
    monkeypatch.setattr(footprint, "MIN_MAPPED_BYTES", 0)
    monkeypatch.setattr(model_cache, "MAX_MAPPINGS", 2 * len(version.arrays))
    for _ in range(3):
        publish(machine.settings, version.folder, "pets")
    database, store = machine.site()
    records = Registry(database).listing().all_versions()
    cache = model_cache.ModelCache(database, store, 2**30, Metrics(database))

    async def load_all():
        for record in records:
            await cache.load(record)

    asyncio.run(load_all())
    assert [record.key in cache for record in records] == [False, True, True]
