import numpy as np
import pytest

import wordkiln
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
from wordkiln.encoders.train.distill.lexicon import by_usefulness
from wordkiln.encoders.train.distill.teacher import load_teacher
from wordkiln.errors import InvalidInput, NoSuchFile
from wordkiln.registry import parse_job

TEXTS = [*sentences(20), "", "card " * 50]


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [(None, lambda s: s.mean(0)), ("cls", lambda s: s[0]), ("last", lambda s: s[-1])],
)
def test_the_teacher_has_the_jobs_pooling_and_prefix(teacher, pooling, pool):
    params = {"teacher": "tiny", "teacher_pooling": pooling, "teacher_prefix": "my "}
    job = parse_job({"model": "m", "algorithm": "distill", "files": ["f"], "params": params})
    loaded = load_teacher(job, JobContext({"tiny": Source("tiny", teacher)}, teacher))
    expected = [*map(pool, hidden_states(["my " + text for text in TEXTS]))]
    assert np.allclose(loaded.encode(TEXTS).vectors, expected, atol=0.02)
    assert loaded.config.max_tokens == 256


def test_the_corpuss_script_comes_first_among_a_multilingual_teachers_words():
    words = ["der", "été", "что", "the", "的", "and", "银行"]
    assert by_usefulness(words, ["我的银行卡丢了"])[:3] == ["的", "银行", "der"]
    assert by_usefulness(words, ["I lost my card"])[:3] == ["der", "the", "and"]


def test_every_way_to_give_a_teacher_gives_the_same_model(distil, model, teacher, tmp_path):
    files = files_of(teacher)
    repository = {
        "tiny/onnx/tokenizer.json": b"a copy that lies deeper",
        "tiny/onnx/model.onnx": files["model.onnx"],
        "tiny/1_Pooling/config.json": files["1_Pooling/config.json"],
        "tiny/tokenizer.json": b"\xef\xbb\xbf" + files["tokenizer.json"],
        "__MACOSX/tiny/._tokenizer.json": b"litter",
    }
    for given in write_zip(tmp_path / "nested.zip", repository), wordkiln.encoder(teacher):
        assert np.array_equal(distil(teacher=given)["card"], model["card"]), given


def test_unstated_pooling_is_refused_unless_there_is_a_base(distil, model, tmp_path):
    (write_teacher(tmp_path) / "1_Pooling/config.json").unlink()
    with pytest.raises(InvalidInput, match=r"params\.teacher_pooling"):
        distil(teacher=tmp_path)
    assert np.array_equal(distil(teacher=tmp_path, teacher_pooling="mean")["card"], model["card"])
    assert "guitars" in distil(["my guitars"], {"base": model}, teacher=tmp_path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model.onnx": None}, "has no model.onnx"),
        ({"model.onnx": b"not a model"}, "model.onnx cannot be read"),
        ({"model.onnx": network(embedding() * 0).SerializeToString()}, "the same vector"),
    ],
)
def test_a_faulty_teacher_is_refused_with_the_cause(distil, teacher, tmp_path, changes, cause):
    files = {name: data for name, data in (files_of(teacher) | changes).items() if data}
    with pytest.raises(InvalidInput, match=cause) as refusal:
        distil(teacher=write_zip(tmp_path / "teacher.zip", files))
    assert refusal.value.param == "params.teacher"
    assert "wordkiln-" not in refusal.value.message


def test_a_teacher_that_cannot_be_used_is_named(distil):
    with pytest.raises(NoSuchFile, match=r"no encoder at 'absent.zip'") as refusal:
        distil(teacher="absent.zip")
    assert refusal.value.param == "params.teacher"
    with pytest.raises(InvalidInput, match=r"params\.teacher"):
        distil(teacher=None)
    with pytest.raises(InvalidInput, match="only 24 numbers"):
        distil(dim=25)
