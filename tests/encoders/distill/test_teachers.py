import io
import json
import os
import sys
import tarfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from tests.encoders.distill.teachers import (
    embedding,
    files_of,
    hidden_states,
    network,
    sentences,
    write_teacher,
    write_zip,
)
from wordkiln.core.context import JobContext, Source
from wordkiln.encoders.train.distill.archive import unpack_teacher
from wordkiln.encoders.train.distill.lexicon import by_usefulness
from wordkiln.encoders.train.distill.teacher import Teacher, onnx_runtime
from wordkiln.encoders.train.distill.teacher_tokenizer import TeacherTokenizer
from wordkiln.errors import InvalidInput, NoSuchFile, TooLarge

TEXTS = [*sentences(150), "", "card " * 50]


def encoded(folder, pooling=None, prefix=""):
    return Teacher(folder, pooling, prefix).encode(TEXTS, 2, JobContext({}, folder))


def expected(pool, prefix=""):
    return [pool(states) for states in hidden_states([prefix + text for text in TEXTS])]


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [(None, lambda s: s.mean(0)), ("cls", lambda s: s[0]), ("last", lambda s: s[-1])],
)
def test_batches_give_what_each_text_gives_alone(teacher, pooling, pool):
    assert np.allclose(encoded(teacher, pooling, "my "), expected(pool, "my "), atol=1e-5)


def test_the_teachers_own_pooling_is_used(tmp_path):
    folder = write_teacher(
        tmp_path / "pooled", network(inputs=["input_ids"], kind=TensorProto.INT32, pooled=True)
    )
    assert np.allclose(encoded(folder), expected(lambda states: states.max(0)), atol=1e-5)
    folder = write_teacher(tmp_path / "configured")
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    assert np.allclose(encoded(folder), expected(lambda states: states[0]), atol=1e-5)


def test_whole_words_are_found_in_each_kind_of_tokenizer(tmp_path):
    pieces = ["<unk>", "▁in", "g", "▁", "▁the", "ing", "▁Paris", "银行"]
    unigram = Tokenizer(models.Unigram([(piece, -1 - i) for i, piece in enumerate(pieces)], 0))
    unigram.pre_tokenizer, unigram.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    vocabulary = {piece: i for i, piece in enumerate(["Ġ", "i", "n", "t", "Ġi", "Ġin", "nt"])}
    bpe = Tokenizer(models.BPE(vocabulary, [("Ġ", "i"), ("Ġi", "n")]))
    bpe.pre_tokenizer, bpe.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
    for made, has, lacks in [(unigram, {"the", "Paris", "银行"}, "ing"), (bpe, {"in"}, "nt")]:
        made.save(str(tmp_path / "tokenizer.json"))
        words = TeacherTokenizer(tmp_path / "tokenizer.json").whole_words()
        assert has <= set(words)
        assert lacks not in words


def test_the_corpuss_script_comes_first_among_a_multilingual_teachers_words():
    words = ["der", "été", "что", "the", "的", "and", "银行"]
    assert by_usefulness(words, ["我的银行卡丢了"])[:3] == ["的", "银行", "der"]
    assert by_usefulness(words, ["I lost my card"])[:3] == ["der", "the", "and"]


def as_tar(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def test_every_way_to_pack_a_teacher_gives_the_same_model(distil, model, teacher, tmp_path):
    files = files_of(teacher)
    repository = {
        "tiny/onnx/tokenizer.json": b"a copy that lies deeper",
        "tiny/onnx/model.onnx": files["model.onnx"],
        "tiny/tokenizer.json": b"\xef\xbb\xbf" + files["tokenizer.json"],
        "__MACOSX/tiny/._tokenizer.json": b"litter",
    }
    for name, content in repository.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    outside = tmp_path / "outside"
    write_teacher(outside)
    onnx.save(
        network(), outside / "model.onnx", save_as_external_data=True, location="model.onnx_data"
    )
    for given in [
        write_zip(tmp_path / "flat.zip", files),
        write_zip(tmp_path / "nested.zip", repository),
        as_tar(tmp_path / "nested.tar.gz", repository),
        str(tmp_path / "tiny"),
        tmp_path / "tiny/onnx/model.onnx",
        outside,
    ]:
        assert np.array_equal(distil(teacher=given)["card"], model["card"]), given


def test_an_archives_paths_never_reach_the_disk(teacher, tmp_path):
    files = {f"../{name}": content for name, content in files_of(teacher).items()}
    archive = as_tar(tmp_path / "teacher.tgz", files | {str(tmp_path / "stray"): b"text"})
    unpack_teacher(Source("teacher", archive), tmp_path / "job/teacher", JobContext({}, tmp_path))
    written = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {"teacher.tgz", "job/teacher/model.onnx", "job/teacher/tokenizer.json"}


@pytest.mark.parametrize("location", ["../weights", "{}/weights", "weights"])
def test_weights_outside_the_archive_are_not_read(tmp_path, monkeypatch, location):
    monkeypatch.chdir(tmp_path)
    Path("weights").write_bytes(embedding().tobytes())
    model = network()
    onnx.external_data_helper.set_external_data(
        model.graph.initializer[0], location.format(tmp_path)
    )
    model.graph.initializer[0].ClearField("raw_data")
    folder = write_teacher(tmp_path / "teacher")
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(InvalidInput, match=r"model.onnx cannot be loaded.*[Ee]xternal data"):
        Teacher(folder, None, "")


def test_an_archive_cannot_unpack_past_the_limit(teacher, tmp_path):
    archive = as_tar(tmp_path / "teacher.tgz", files_of(teacher) | {"model.onnx": bytes(10**6)})
    context = JobContext({}, tmp_path, max_unpacked_bytes=10**5)
    with pytest.raises(TooLarge) as refusal:
        unpack_teacher(Source("teacher", archive), tmp_path / "teacher", context)
    assert refusal.value.param == "params.teacher"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model.onnx": None}, "has no model.onnx"),
        ({"tokenizer.json": None}, "has no tokenizer.json"),
        ({"model.onnx": b"version https://git-lfs"}, "model.onnx is only a Git LFS pointer"),
        ({"model.onnx": b"not a model"}, "model.onnx cannot be loaded"),
        ({"model.onnx": b""}, "model.onnx cannot be loaded"),
        ({"tokenizer.json": b"{}"}, "tokenizer.json cannot be read"),
        ({"tokenizer.json": b"\xff"}, "tokenizer.json cannot be read"),
        ({"1_Pooling/config.json": b"[]"}, "config.json cannot be read"),
        ({"model.onnx": network(embedding()[:15])}, "failed on its tokenizer's output"),
        ({"model.onnx": network(embedding() * np.nan)}, "not finite"),
        ({"model.onnx": network(embedding() * 0)}, "the same vector"),
        ({"model.onnx": network(inputs=["pixels"])}, "takes the input pixels"),
        ({"model.onnx": network(np.ones((99, 2, 4), "f4"))}, "answers tokens of shape"),
        ({"model.onnx": None, "a/model.onnx": b"", "b/model.onnx": b""}, "only one teacher"),
    ],
)
def test_a_faulty_teacher_is_refused_with_the_cause(distil, teacher, tmp_path, changes, cause):
    files = {
        name: content if isinstance(content, bytes) else content.SerializeToString()
        for name, content in (files_of(teacher) | changes).items()
        if content is not None
    }
    with pytest.raises(InvalidInput, match=cause) as refusal:
        distil(teacher=write_zip(tmp_path / "teacher.zip", files))
    assert refusal.value.param == "params.teacher"
    assert "wordkiln-" not in refusal.value.message


def test_a_teacher_that_cannot_be_found_is_named(distil, tmp_path):
    with pytest.raises(NoSuchFile, match=r"no teacher at 'absent.zip'"):
        distil(teacher="absent.zip")
    with pytest.raises(InvalidInput, match=r"has no model.onnx and no tokenizer.json"):
        distil(teacher=tmp_path)
    with pytest.raises(InvalidInput, match="takes a Hugging Face repository"):
        distil(teacher=None)
    with pytest.raises(InvalidInput, match="only 24 numbers"):
        distil(dim=25)


def test_a_failed_download_is_explained(distil, monkeypatch):
    def refuse(repository, revision, allow_patterns):
        raise OSError(f"404 for {repository} at {revision}\nand more")

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    with pytest.raises(InvalidInput, match=r"cannot be downloaded .*\(404 for some/model at v2\)"):
        distil(teacher="some/model@v2")


@pytest.mark.parametrize("module", ["onnxruntime", "tokenizers", "huggingface_hub"])
def test_a_missing_extra_is_named(distil, teacher, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InvalidInput, match=rf"needs {module}. Install wordkiln\[distill\]"):
        distil(teacher="some/model" if module == "huggingface_hub" else teacher)


def test_telemetry_is_off_before_the_runtime_is_imported(monkeypatch):
    events = []

    class Runtime:
        def __init__(self, *_):
            events.append(os.environ.get("ORT_DISABLE_TELEMETRY"))

        def disable_telemetry_events(self):
            events.append("disabled")

    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    monkeypatch.setattr("wordkiln.encoders.train.distill.teacher.import_extra", Runtime)
    onnx_runtime()
    assert events == ["1", "disabled"]
