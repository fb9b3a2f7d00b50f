"""How a job finds its encoder, and encodes its texts."""

import io
import tarfile
from dataclasses import replace

import numpy as np
import pytest

import wordkiln
from tests.encoders.pretrained import tiny
from wordkiln.core.context import JobContext, Monitor, Source
from wordkiln.encoders.pretrained import sources
from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.encoders.train import encoding
from wordkiln.encoders.train.archive import unpack_encoder
from wordkiln.encoders.train.language import is_english
from wordkiln.errors import InvalidInput, TooLarge

ENGLISH = ["I lost my card", "The café is in München", "LINQ to SQL joins", "reset password"] * 5
OTHERS = [
    "我的银行卡丢了",
    "J'ai perdu ma carte et je ne sais pas quoi faire",
    "Ich habe meine Karte verloren",
    "No puedo entrar en mi cuenta",
    "Я потерял карту",
    "Saya tidak bisa masuk ke akun",
]


@pytest.mark.parametrize("other", OTHERS)
def test_text_is_english_unless_a_tenth_is_in_another_language(other):
    assert is_english(ENGLISH)
    assert is_english([*ENGLISH, other])
    assert not is_english([*ENGLISH, *[other] * 4])


@pytest.mark.parametrize(
    ("texts", "chosen"),
    [(None, sources.ENGLISH), (ENGLISH, sources.ENGLISH), (OTHERS, sources.MULTILINGUAL)],
)
def test_auto_chooses_by_the_jobs_text(monkeypatch, folder, texts, chosen):
    fetched = []
    monkeypatch.setattr(sources, "download_built_in", lambda one: fetched.append(one) or folder)
    wordkiln.train(texts, "encoder")
    assert fetched == [chosen]


def test_offline_auto_says_how_to_upload(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(InvalidInput, match=r"HF_HUB_OFFLINE.*wordkiln encoder NAME") as refusal:
        wordkiln.encoder("auto")
    assert refusal.value.param == "params.encoder"


@pytest.mark.parametrize(
    ("repository", "prompt"),
    [
        ("intfloat/e5-small-v2", "passage: "),
        ("intfloat/multilingual-e5-base@main", "passage: "),
        ("intfloat/multilingual-e5-large-instruct", ""),
        ("someone/e5-small-v2", ""),
    ],
)
def test_only_e5s_own_repositories_get_its_prompts(monkeypatch, tmp_path, repository, prompt):
    monkeypatch.setattr(sources, "download", lambda _: tiny.write(tmp_path))
    prompts = wordkiln.encoder(repository).info()["metrics"]["encoder"]["prompts"]
    assert (prompts["document"], prompts["default"]) == (prompt, "")


def unpack(tmp_path, files, **limits):
    with tarfile.open(tmp_path / "encoder.tgz", "w:gz") as archive:
        for name, content in files:
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    source, context = Source("up", tmp_path / "encoder.tgz"), JobContext({}, tmp_path, **limits)
    return unpack_encoder(source, tmp_path / "job/encoder", context)


def test_an_archives_files_stay_inside_the_jobs_folder(tmp_path):
    names = "../../tokenizer.json", "..\\config.json", str(tmp_path / "stray")
    top = unpack(tmp_path, [(name, b"{}") for name in names])
    written = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert {path.name for path in written if not path.is_relative_to(top)} == {"encoder.tgz"}


def test_a_faulty_archive_is_refused(tmp_path):
    with pytest.raises(TooLarge, match="unpacks to more than"):
        unpack(tmp_path, [("model.onnx", bytes(10**6))], max_unpacked_bytes=10**5)
    with pytest.raises(InvalidInput, match="both a and b"):
        unpack(tmp_path, [("a/config.json", b"{}"), ("b/config.json", b"{}")])
    with pytest.raises(InvalidInput, match="cannot be created"):
        unpack(tmp_path, [("c", b"{}"), ("c/d", b"{}")])


class Recorder(Monitor):
    def __init__(self):
        super().__init__()
        self.fractions, self.snapshots = [], []

    def report(self, progress, snapshot=None):
        self.fractions.append(progress.fraction)
        if snapshot:
            self.snapshots.append({name: array.copy() for name, array in snapshot().items()})


def test_encoding_reports_progress_and_resumes_from_its_own_checkpoint(
    encoder, monkeypatch, tmp_path
):
    texts = ["a " * 3, "bank " * 6, "of " * 4] * 20
    runtime, encode, encoded = encoder._kind.encoder, Encoder.encode, []
    expected = encoder.embed(texts, input_type="document", normalize=True)
    monkeypatch.setattr(encoding, "_SHARD_SECONDS", 1e-4)
    monkeypatch.setattr(
        Encoder, "encode", lambda *given, **more: encoded.extend(given[1]) or encode(*given, **more)
    )
    context = JobContext({}, tmp_path, monitor := Recorder())

    def count_encoded(texts, checkpoint):
        encoded.clear()
        resumed = replace(context, checkpoint=checkpoint)
        vectors = encoding.encode_texts(runtime, texts, "document", resumed)
        assert np.allclose(vectors, expected[: len(texts)], atol=1e-5)
        return len(encoded)

    assert count_encoded(texts, None) == 60
    assert monitor.fractions == sorted(monitor.fractions)
    assert (monitor.fractions[0], monitor.fractions[-1]) == (0, 1)
    middle, last = monitor.snapshots[2], monitor.snapshots[-1]
    assert 0 < count_encoded(texts, middle) == 60 - len(middle[encoding.ENCODED]) < 60
    assert count_encoded(texts, last) == 0
    assert count_encoded(texts[:-1], middle) == 59
    assert count_encoded(texts, {"vectors": expected}) == 60
    assert count_encoded([], None) == 0
