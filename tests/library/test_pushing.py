"""A pushed version is untrusted: its checksums are the sender's own, and prove nothing."""

import io
import json
import tarfile
from dataclasses import replace

import numpy as np
import pytest

import wordkiln
from tests.harness.programs import ROOT
from tests.harness.texts import TINY, corpus
from wordkiln.client import JobFailed
from wordkiln.errors import InvalidInput
from wordkiln.jobs.checks import check_arrays
from wordkiln.storage.archive import write_version_tar
from wordkiln.storage.folder import open_version

pytestmark = pytest.mark.filterwarnings("ignore::wordkiln.errors.TrainingWarning")

TEXTS = [f"{line} red oak 国王" for line in corpus().decode().splitlines()]
TEXT = {"phrases": {}, "stop_words": ["w9"]}
JOBS = {
    "fasttext": {"params": TINY | {"sample": 0, "loss": "hierarchical", "buckets": 500}},
    "glove": {"params": TINY, "index": "approximate"},
    "nnlm": {"params": TINY},
    "tfidf": {},
}


@pytest.fixture(scope="module", params=JOBS)
def trained(request):
    return wordkiln.train(TEXTS, request.param, text=TEXT, **JOBS[request.param])


def packed(version, folder, **changes):
    path = folder / "version.tar"
    path.write_bytes(b"".join(write_version_tar(replace(version, **changes))))
    return path


def test_a_version_comes_back_from_a_server_as_it_went(client, trained, tmp_path):
    sent = wordkiln.load(trained.save(tmp_path / "sent"))
    job = client.push("travelled", tmp_path / "sent", "staging", align_to=None)
    back = client.pull("travelled@staging", tmp_path / "back")
    assert back._version.manifest.files == sent._version.manifest.files
    metrics = sent.info()["metrics"] | {"origin": "pushed"}
    assert back.info() | {"created": 0} == sent.info() | {"created": 0, "metrics": metrics}
    assert client.model(job.ref).rank("w1", TEXTS[:3]) == sent.rank("w1", TEXTS[:3])
    assert not [file for file in client.files() if file["name"].startswith("travelled/")]


def corruptions(array):
    yield array[:-1]
    yield array[None]
    yield array.astype(np.float16 if array.dtype.kind in "iu" else np.int32, casting="unsafe")
    if array.dtype.kind == "i":
        for value in (-1, np.iinfo(array.dtype).max):
            changed = array.copy()
            changed.flat[-1] = value
            yield changed


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_array_with_a_wrong_shape_type_or_index_is_refused(trained):
    version = trained._version
    check_arrays(version)
    for name, array in version.arrays.items():
        for wrong in corruptions(array):
            with pytest.raises(InvalidInput):
                check_arrays(replace(version, arrays={**version.arrays, name: wrong}))


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("terms_slots", lambda slots: np.full_like(slots, 1), "half-empty"),
        ("terms_text", lambda text: np.full_like(text, 0xF0), "UTF-8"),
        ("terms_text", lambda text: np.full_like(text, 0x61), "separator"),
        ("idf", lambda idf: idf * np.nan, "finite"),
        ("surprise", lambda _: np.zeros(1), "no array of such a model"),
    ],
)
def test_arrays_that_would_mislead_a_kernel_are_refused(terms, tmp_path, name, change, cause):
    arrays = {**terms._version.arrays, name: change(terms._version.arrays.get(name))}
    with pytest.raises(InvalidInput, match=cause):
        wordkiln.load(packed(terms._version, tmp_path, arrays=arrays))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"dim": 5}, "shape"),
        ({"algorithm": "tfidf"}, "no algorithm"),
        ({"spec": {}}, "manifest is wrong"),
        ({"pooling": "max"}, "pooling"),
        ({"metrics": {"evaluation": {"file": {"accuracy": "high"}}}}, "manifest is wrong"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(model, tmp_path, change, cause):
    manifest = model._version.manifest.model_copy(update=change)
    with pytest.raises(InvalidInput, match=cause):
        wordkiln.load(packed(model._version, tmp_path, manifest=manifest))


def test_an_archive_cannot_reach_outside_its_folder(model, tmp_path):
    manifest = model._version.manifest.model_dump(mode="json")
    manifest["files"] = {"../vectors.npy": {"sha256": "", "bytes": 0}}
    content = json.dumps(manifest).encode()
    entry, link = tarfile.TarInfo("../manifest.json"), tarfile.TarInfo("vectors.npy")
    entry.size, link.type, link.linkname = len(content), tarfile.SYMTYPE, str(tmp_path)
    for links, cause in (([], "damaged"), ([link], "not a plain file")):
        with tarfile.open(tmp_path / "version.tar", "w") as archive:
            for each in (entry, *links):
                archive.addfile(each, io.BytesIO(content))
        with pytest.raises(InvalidInput, match=cause):
            wordkiln.load(tmp_path / "version.tar")


def test_a_server_publishes_nothing_of_a_version_with_a_wrong_index(client, model):
    members = model._version.arrays["vocab_bucket_members"] + 1
    version = replace(
        model._version, arrays={**model._version.arrays, "vocab_bucket_members": members}
    )
    with pytest.raises(JobFailed, match="vocab_bucket_members must hold numbers from 0 to 5"):
        client.push("forged", wordkiln.Model(version))
    assert "forged" not in [each["id"] for each in client.models()]


def test_a_pushed_graph_gives_way_to_clusters(tmp_path):
    model = wordkiln.train(TEXTS, "glove", params=TINY)
    arrays = {**model._version.arrays, "graph": np.full(99, 255, np.uint8)}
    loaded = wordkiln.load(packed(model._version, tmp_path, arrays=arrays))
    assert "graph" not in loaded._version.arrays
    assert loaded.info()["metrics"]["index"]["kind"] == "approximate"
    assert loaded.neighbors("w1") == model.neighbors("w1")


def test_a_gate_judges_a_push(client, model, tmp_path):
    (tmp_path / "pairs.txt").write_text("river lake 9\nking queen 5\nking river 1\n")
    (tmp_path / "worse.txt").write_text("river 1 0\nlake 0 1\nking 1 0.1\nqueen 1 1\n")
    client.push("gated-push", model)
    judged = {"evaluation": {"pairs": tmp_path / "pairs.txt"}, "gate": {}}
    assert "spearman" in client.push("gated-push", tmp_path / "worse.txt", **judged).held_back


def test_what_the_first_release_stored_can_be_pushed(tmp_path):
    folders = sorted((ROOT / "tests/releases/0.1.0").rglob("versions/*"))
    assert folders
    for folder in folders:
        version = open_version(folder, "old")
        assert wordkiln.load(packed(version, tmp_path)).kind == version.manifest.kind
