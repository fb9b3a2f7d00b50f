import pytest

from tests.harness.publishing import damage, folder_of, publish
from tests.harness.texts import VECTORS


@pytest.fixture(scope="module")
def folder(build_model):
    return build_model(VECTORS, "import").folder


@pytest.fixture(autouse=True)
def _two_versions(any_settings, folder):
    publish(any_settings, folder, "wiki")
    publish(any_settings, folder, "wiki", alias=None)


def served(admin, ref):
    reply = admin.get(f"http://testserver/v1/models/{ref}/vectors", params={"word": "cat"})
    return reply.json().get("version")


def test_an_alias_promotes_and_rolls_back_at_once_and_each_move_is_recorded(admin):
    for version, previous in [(2, 1), (1, 2)]:
        reply = admin.put("/models/wiki/aliases/live", json={"version": version})
        assert reply.json()["previous"] == previous
        assert served(admin, "wiki") == version
    assert admin.delete("/models/wiki/aliases/live").status_code == 204
    assert (served(admin, "wiki"), served(admin, "wiki@1")) == (None, 1)
    moves = admin.get("/models/wiki/alias-moves").json()["data"]
    steps = [(move["previous"], move["version"], bool(move["job_id"])) for move in moves]
    assert steps == [(1, None, False), (2, 1, False), (1, 2, False), (None, 1, True)]


def test_a_refused_change_leaves_the_alias_where_it_was(admin):
    for method, path, version, status in [
        ("PUT", "wiki/aliases/live", 3, 404),
        ("PUT", "wiki/aliases/live", 10**18, 404),
        ("PUT", "news/aliases/live", 1, 404),
        ("PUT", "wiki/aliases/7", 2, 422),
        ("PUT", "wiki/aliases/live", 0, 422),
        ("PUT", "wiki/aliases/live", True, 422),
        ("DELETE", "wiki/aliases/staging", None, 404),
        ("DELETE", "wiki/versions/1", None, 409),
        ("DELETE", "wiki/versions/3", None, 404),
        ("DELETE", "news", None, 404),
        ("GET", "news/alias-moves", None, 404),
    ]:
        reply = admin.request(method, f"/models/{path}", json={"version": version})
        assert reply.status_code == status, path
    assert served(admin, "wiki") == 1


def test_a_damaged_version_cannot_be_promoted(admin, any_site):
    damage(folder_of(any_site, "wiki", 2) / "vectors.npy")
    reply = admin.put("/models/wiki/aliases/live", json={"version": 2})
    assert "wiki@2 is damaged" in reply.json()["error"]["message"]
    assert served(admin, "wiki") == 1


def test_deleting_stops_the_answers_and_frees_the_space(admin, any_settings):
    versions = any_settings.data_dir / "versions"
    assert served(admin, "wiki@2") == 2
    assert admin.delete("/models/wiki/versions/2").status_code == 204
    assert (served(admin, "wiki@2"), len(list(versions.iterdir()))) == (None, 1)
    assert admin.delete("/models/wiki").status_code == 204
    assert (served(admin, "wiki"), list(versions.iterdir())) == (None, [])
