"""Writes through real servers: several machines, jobs that run meanwhile, backups and erasing."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import wordkiln
from tests.harness.admin import ADMIN_KEY
from tests.harness.machine import Machine
from tests.harness.processes import wait_for
from tests.releases.test_old_folders import RELEASES
from tests.search.samples import ids, zipf_texts
from tests.service.test_erasing import SECRET, files_with_the_secret
from wordkiln.errors import InvalidInput, NotFound, TooLarge

TEXTS = {f"d{at}": text for at, text in enumerate(zipf_texts(3000, 0))}


@pytest.fixture(scope="module")
def client(service):
    with wordkiln.Client(service.url, ADMIN_KEY) as client:
        yield client


def build(client, name, texts=TEXTS, **job):
    params = {"dim": 8} | job.pop("params", {})
    return client.train(
        name, algorithm="index", texts=texts.values(), ids=[*texts], params=params, **job
    )


def texts_of(model):
    return {each.id: each.text for each in model.documents(limit=10_000).data}


def test_a_write_is_found_at_once_while_a_job_trains(client, tmp_path):
    build(client, "written")
    slow = client.train("slow", texts=["a b c"] * 9000, params={"epochs": 9000}, wait=False)
    reply = client.update(
        "written", [{"id": "d1", "text": "novel"}, {"id": 7, "text": "x"}], ["d2", "no"]
    )
    assert reply == {"model": "written", "version": 2, "added": 1, "replaced": 1, "removed": 1}
    assert (ids(client.model("written").search("novel")), client.cancel(slow.id).state) == (
        ["d1"],
        "cancelled",
    )
    assert client.update("written")["version"] == 2
    client.update("written", remove=["d1"])
    assert [each["version"] for each in client.versions("written")] == [1, 2, 3]
    assert ids(client.pull("written@2", tmp_path / "pulled").search("novel")) == ["d1"]
    client.promote("written", 2)
    assert texts_of(client.model(client.push("again", tmp_path / "pulled").ref)) == texts_of(
        client.model("written")
    )


def test_what_cannot_be_written_is_refused_whole(client, service):
    build(client, "refusing", {"a": "hat"})
    client.train("no-index", texts=["a b"], algorithm="tfidf")
    for name, documents, error in [
        ("refusing", [{"id": "b", "text": "fine"}, {"id": "c"}], InvalidInput),
        ("refusing", [{"id": at, "text": ""} for at in range(10_001)], TooLarge),
        ("no-index", ["text"], InvalidInput),
        ("absent", ["text"], NotFound),
    ]:
        with pytest.raises(error):
            client.update(name, documents)
    refused = service.client.post(
        "/v1/admin/models/refusing/documents", json={"remove": ["a"]}, headers={"Authorization": ""}
    )
    assert (refused.status_code, texts_of(client.model("refusing"))) == (401, {"a": "hat"})


def test_jobs_take_the_writes_that_came_while_they_waited_and_ran(machine):
    client = wordkiln.Client(machine.serve().url, ADMIN_KEY)
    trainer = machine.worker()
    build(client, "pages")
    client.update("pages", [{"id": "old", "text": "only in the first build"}])
    trainer.stop()
    jobs = [
        build(
            client,
            "pages",
            {"job": "from a base job", "w0": "lost to a later write"},
            base="pages",
            wait=False,
        ),
        build(client, "pages", TEXTS | {"fresh": "rebuilt"}, params={"dim": 16}, wait=False),
    ]
    machine.worker()
    written = {}
    while not client.job(jobs[-1].id).done:
        id_ = f"w{len(written)}"
        written[id_] = f"text {id_}"
        client.update("pages", [{"id": id_, "text": written[id_]}], ["d0"])
    first, second = (client.wait(job.id) for job in jobs)
    assert (first.tries, second.tries) == (1, 1)
    assert {"old", "job"} <= texts_of(client.model(first.ref)).keys()
    expected = {id_: text for id_, text in TEXTS.items() if id_ != "d0"} | written
    assert texts_of(client.model("pages")) == expected | {"fresh": "rebuilt"}
    assert client.model("pages").dim == 16
    assert machine.run("verify").returncode == 0


def test_a_job_with_a_base_does_not_copy_it(client, service):
    build(client, "shared")
    build(client, "shared", {"new": "novel"}, base="shared")
    files = [path.stat() for path in service.settings.data_dir.glob("versions/shared-*/*")]
    assert sum({file.st_ino: file.st_size for file in files}.values()) < 0.55 * sum(
        file.st_size for file in files
    )


def test_writers_on_several_machines_lose_nothing(postgres, s3, tmp_path):
    shared = {"database_url": postgres.new_database(), **s3.new_store()}
    with Machine(tmp_path / "a", **shared) as one, Machine(tmp_path / "b", **shared) as other:
        clients = [
            wordkiln.Client(s.url, ADMIN_KEY) for s in (one.up(), other.serve("--workers", "2"))
        ]
        build(clients[0], "pages")

        def write(at):
            client = clients[at % 2]
            client.update("pages", [{"id": f"w{at}", "text": f"word{at}"}], [f"d{at}"])
            assert client.model("pages").search(f"word{at}", mode="bm25")[0].id == f"w{at}"

        with ThreadPoolExecutor(8) as pool:
            [*pool.map(write, range(160))]
        expected = dict([*TEXTS.items()][160:]) | {f"w{at}": f"word{at}" for at in range(160)}
        wait_for(lambda: len(one.stored("cache") + other.stored("cache")) > 3, "a merge")
        for client in clients:
            wait_for(
                lambda client=client: texts_of(client.model("pages")) == expected, "the writes"
            )
        clients[0].update("pages", [{"id": "last", "text": "in the log"}])
        assert other.run("verify").returncode == 0
        assert one.run("backup", tmp_path / "copy/data").returncode == 0
    with Machine(tmp_path / "copy") as copy:
        restored = wordkiln.Client(copy.serve().url, ADMIN_KEY).model("pages")
        assert texts_of(restored) == expected | {"last": "in the log"}


def test_old_versions_go_by_themselves_and_one_command_erases_a_document(machine, tmp_path):
    client = wordkiln.Client(machine.up(write_retention_seconds=0.5).url, ADMIN_KEY)
    (tmp_path / "a.csv").write_text(
        "id,text\n" + "".join(f"{i},{t}\n" for i, t in TEXTS.items()) + f"s,{SECRET}\n"
    )
    client.train("pages", tmp_path / "a.csv", "index", read={"id_field": "id"})
    client.update("pages", [{"id": "t", "text": f"{SECRET} again"}])
    client.update("pages", remove=["s", "t"])
    wait_for(lambda: [each["version"] for each in client.versions("pages")] == [1, 3], "pruning")
    vector = client.model("pages").embed(["w1 w20"]).tolist()
    assert machine.run("prune", "--keep", "0", "--uploads").returncode == 0
    assert files_with_the_secret(machine) == []
    client.update("pages", remove=["absent"])
    assert (texts_of(client.model("pages")), client.model("pages").embed(["w1 w20"]).tolist()) == (
        TEXTS,
        vector,
    )


def test_an_index_of_release_0_2_0_takes_writes(machine):
    shutil.copytree(
        next(path for path in RELEASES if path.name == "0.2.0") / "data", machine.settings.data_dir
    )
    client = wordkiln.Client(machine.serve().url, ADMIN_KEY)
    first, *rest = client.model("index").documents(limit=10_000).data
    client.update("index", [{"id": "new", "text": "Zebras graze"}], [first.id])
    assert client.model("index").documents(limit=10_000).data[:-1] == rest
    assert client.model("index").search("zebra")[0].id == "new"
