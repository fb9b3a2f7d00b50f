"""Published encoders download, and give the vectors that Sentence Transformers gives.

`reference.npz` holds `SentenceTransformer(repository).encode(TEXTS)` as float16, under each
repository's last name. It was made with sentence-transformers 6.3.0 and torch 2.13.0, on a CPU.
"""

from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest

import wordkiln
from tests.encoders.pretrained import tiny
from wordkiln.encoders.pretrained.encoder import open_encoder
from wordkiln.encoders.pretrained.layout import needed_files
from wordkiln.encoders.pretrained.prepare import prepare
from wordkiln.encoders.pretrained.sources import ENGLISH, built_in, download, download_built_in
from wordkiln.errors import InvalidInput, NoSuchFile

TEXTS = [
    "How do I reset my password?",
    "  Café prices rose 3% in MÜNCHEN. ",
    "我的银行卡丢了，怎么办？",
    "The river runs past the old mill. " * 80,
]


def check_vectors(folder, name):
    with np.load(Path(__file__).with_name("reference.npz")) as reference:
        expected = reference[name]
    exact, quantised = (
        tiny.cosines(open_encoder(prepare(folder, precision)).encode(TEXTS).vectors, expected)
        for precision in ("float32", "int8")
    )
    assert exact.min() > 0.9999
    assert quantised.mean() > 0.99


@pytest.mark.parametrize("language", ["english", "chinese"])
def test_a_built_in_encoder_matches_its_reference_and_every_file_is_pinned(language):
    encoder = built_in(language)
    folder = download_built_in(encoder)
    assert needed_files(folder) == sorted(encoder.files)
    check_vectors(folder, encoder.repository.partition("/")[2])


def test_a_downloaded_repository_matches_its_reference():
    check_vectors(download("intfloat/e5-small-v2"), "e5-small-v2")


def test_a_built_in_file_with_another_hash_is_refused():
    with pytest.raises(InvalidInput, match=r"config\.json.*pinned SHA-256"):
        download_built_in(replace(ENGLISH, files={"config.json": "0" * 64}))


def test_offline_the_message_says_how_to_upload(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    for fetch in (lambda: download_built_in(ENGLISH), lambda: download(ENGLISH.repository)):
        with pytest.raises(InvalidInput, match=r"HF_HUB_OFFLINE.*wordkiln encoder NAME"):
            fetch()
    with pytest.raises(NoSuchFile, match="no encoder at"):
        download("not a repository")


@pytest.mark.parametrize(
    ("kind", "weights"),
    [("bert", {"model.safetensors"}), ("mpnet", {"onnx/model.onnx", "onnx/data"})],
)
def test_only_the_weights_that_are_run_are_downloaded(monkeypatch, tmp_path, kind, weights):
    files = {"config.json": tiny.config(model_type=kind), "pytorch_model.bin": b"?"}
    files |= {"onnx/model.onnx": tiny.external(tiny.network(), "data"), "onnx/model_O4.onnx": b"?"}
    remote = tiny.write(
        tmp_path / "remote", files | {"onnx/data": bytes(8) + tiny.MATRIX.tobytes()}
    )
    names = [str(path.relative_to(remote)) for path in remote.rglob("*") if path.is_file()]
    local, fetched = tmp_path / "commit", set()

    def hf_hub_download(repository, name, revision):
        path = local / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((remote / name).read_bytes())
        fetched.add(name)

    def snapshot_download(repository, revision, allow_patterns):
        for name in names:
            if any(fnmatch(name, pattern) for pattern in allow_patterns):
                hf_hub_download(repository, name, revision)
        return local

    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda repository, revision: names)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hf_hub_download)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    assert open_encoder(prepare(download("owner/name"))).dim == tiny.WIDTH
    assert {name for name in fetched if not name.endswith(".json")} == weights


def test_an_onnx_export_of_a_built_in_encoder_takes_its_originals_pooling():
    texts = ["I lost my card", "the bank of a river " * 80]
    export, original = (
        wordkiln.encoder(f"{owner}/all-MiniLM-L6-v2", precision="float32")
        for owner in ("Xenova", "sentence-transformers")
    )
    np.testing.assert_allclose(
        export.embed(texts, normalize=True), original.embed(texts), atol=1e-4
    )
