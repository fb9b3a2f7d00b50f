import csv
import lzma

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity, paired_cosine_distances

import wordkiln
from tests.encoders.distill.teachers import (
    SMALL,
    TOPICS,
    UNSEEN,
    WIDTH,
    embedding,
    encode,
    network,
    sentences,
    write_teacher,
)
from wordkiln.core.context import Monitor
from wordkiln.encoders.train import encoding
from wordkiln.encoders.train.distill import targets
from wordkiln.encoders.train.distill.projection import Projection, unit
from wordkiln.errors import InvalidInput, TrainingWarning
from wordkiln.jobs.staging.encoder import pack_encoder
from wordkiln.text.vocabulary import Vocabulary

NEW_TEXTS = sentences(100, seed=9)


def words_of(model):
    return Vocabulary(model._version.arrays).words()


def metrics(model):
    return model._version.manifest.metrics


def cosine_with_teacher(model, texts):
    """Between what a query gives and the NumPy twin of the teacher, in the model's space."""
    arrays = model._version.arrays
    projection = Projection(arrays["teacher_axes"], *arrays["teacher_centres"])
    targets = projection.project(encode(texts), projection.text_centre)[
        :, : arrays["teacher_axes"].shape[1]
    ]
    return (unit(model.embed(texts)) * targets).sum(1).mean()


def test_new_texts_are_as_alike_as_the_teacher_finds_them(model):
    pairs = np.triu_indices(len(NEW_TEXTS), 1)
    theirs = cosine_similarity(encode(NEW_TEXTS))[pairs]
    ours = cosine_similarity(model.embed(NEW_TEXTS))[pairs]
    assert spearmanr(ours, theirs).statistic > 0.9


def test_the_held_out_score_is_what_queries_get(model):
    served = cosine_with_teacher(model, NEW_TEXTS)
    assert served > 0.97
    assert metrics(model)["held_out_cosine"] == pytest.approx(served, abs=0.015)


def test_small_words_weigh_little(model):
    longest_small = max(np.linalg.norm(model[word]) for word in SMALL)
    assert longest_small < min(np.linalg.norm(model[word]) for word in TOPICS["music"][:-1])


def test_words_that_the_corpus_lacks_have_vectors(model):
    assert set(UNSEEN) < set(words_of(model))
    assert not any("#" in word or word in ("cls", "unk") for word in words_of(model))
    assert model.neighbors("trumpet", 1)[0].word in TOPICS["music"]
    assert "guitarist" not in words_of(model)
    assert model.neighbors("guitarist", 1)[0].word == "guitar"


def test_the_version_records_its_teacher(model, teacher):
    sha256 = wordkiln.encoder(teacher, max_tokens=256).info()["metrics"]["encoder"]["sha256"]
    recorded, manifest = metrics(model)["teacher"], model._version.manifest
    assert (recorded["name"], recorded["sha256"]) == ("encoders/tiny", sha256)
    assert manifest.dim == manifest.spec["params"]["dim"] == WIDTH


def test_threads_and_the_order_of_texts_change_nothing(distil):
    one, two = distil(threads=1), distil(sentences(300)[::-1], threads=2)
    assert one.embed(NEW_TEXTS).tobytes() == two.embed(NEW_TEXTS).tobytes()


def test_chinese_is_segmented_and_distilled(distil):
    texts = ["银行卡。", "我的银行卡", "音乐", "河流森林。", "森林音乐", "银行音乐", "森林银行卡"]
    with pytest.warns(TrainingWarning, match="cannot read"):
        model = distil(texts)
    assert {"森林", "音乐"} < set(words_of(model))
    assert cosine_with_teacher(model, ["音乐森林", "河流银行"]) > 0.85


def test_a_language_that_the_teacher_cannot_read_is_refused(distil):
    with pytest.raises(InvalidInput, match=r"cannot read 100%.*multilingual"):
        distil(["今天天气很好", "明天下雨"])


def test_words_that_the_teacher_cannot_read_stay_apart(distil):
    model = distil([*sentences(300), "ωμέγα card", "дом card"])
    assert model.similarity("ωμέγα", "дом") < 0.7


def test_stems_and_phrases_are_spelled_out_for_the_teacher(distil, monkeypatch):
    asked, encode = [], targets.encode_texts
    monkeypatch.setattr(
        targets,
        "encode_texts",
        lambda *given, **more: asked.extend(given[1]) or encode(*given, **more),
    )
    texts = [f"{text} Salary transfers" for text in sentences(300)]
    model = distil(texts, {"text": {"stem": "english", "phrases": {"threshold": 1}}})
    spelled = dict(zip(words_of(model), asked, strict=False))
    assert (spelled["melodi"], spelled["salari_transfer"]) == ("melody", "salary transfers")


@pytest.mark.parametrize(
    "texts", [["card"], ["card", "bank"], ["card " * 2000], [["my card", "bank"]]]
)
def test_the_least_text_is_enough(distil, texts):
    model = distil(texts)
    assert model.similarity("guitar", "piano") > model.similarity("guitar", "river")


def test_size_and_work_are_bounded(distil):
    texts = [
        f"{text} bank{'abcdefghij'[i % 10] * (1 + i // 10)}"
        for i, text in enumerate(sentences(300))
    ]
    model = distil(texts, sample_mb=0.004, max_vocab=60, ngrams=50, dim=8)
    assert len(model) == 60
    assert set(UNSEEN) < set(words_of(model))
    assert model._version.arrays["subword_bucket_rows"].shape == (50, 8)
    assert metrics(model)["sampled"]
    assert 50 < metrics(model)["passages"] < 110


def test_the_teachers_words_and_ngrams_can_be_left_out(distil):
    model = distil(teacher_words=0, ngrams=0)
    assert "trumpet" not in model
    assert cosine_with_teacher(model, NEW_TEXTS) > 0.97


def test_eight_bits_keep_the_vectors_and_can_be_fine_tuned(distil, model):
    small = distil(job={"storage": "int8"})
    for each in (small, distil(["my guitars"], {"base": small})):
        assert paired_cosine_distances(each.embed(NEW_TEXTS), model.embed(NEW_TEXTS)).max() < 2e-3


def test_an_aligned_version_still_knows_its_teachers_space(distil, model):
    aligned = distil(sentences(300, 3), {"align_to": model}, dim=WIDTH)
    assert paired_cosine_distances(aligned.embed(NEW_TEXTS), model.embed(NEW_TEXTS)).mean() < 0.05
    assert cosine_with_teacher(aligned, NEW_TEXTS) > 0.97


def test_exports_load_in_gensim(model, tmp_path):
    model.export(tmp_path / "words.bin", "word2vec-binary")
    assert (
        KeyedVectors.load_word2vec_format(tmp_path / "words.bin", binary=True)["card"]
        == model["card"]
    ).all()
    model.export(tmp_path / "subwords.bin", "fasttext")
    theirs = load_facebook_vectors(str(tmp_path / "subwords.bin"))
    for word in ("card", "guitarist"):
        assert np.allclose(theirs[word], model[word], atol=1e-4)


def test_fine_tuning_adds_words_in_the_same_space(distil, model):
    texts = [text.replace("uitar", "uitars") for text in sentences(100, 5, ["music"])]
    tuned = distil(texts, {"base": model})
    assert words_of(tuned) == [*words_of(model), "guitars"]
    assert tuned.neighbors("guitars", 1)[0].word == "guitar"
    assert paired_cosine_distances(tuned.embed(NEW_TEXTS), model.embed(NEW_TEXTS)).max() < 0.02
    assert not np.array_equal(tuned["piano"], model["piano"])
    frozen = distil(texts, {"base": model}, freeze=True)
    assert np.array_equal(frozen.embed(["piano violinist"]), model.embed(["piano violinist"]))


def test_a_base_needs_the_same_teacher(distil, model, tmp_path):
    other = write_teacher(tmp_path, network(embedding(seed=1)))
    with pytest.raises(InvalidInput, match="distilled from encoders/tiny"):
        distil(job={"base": model}, teacher=other)
    with pytest.raises(InvalidInput, match="was not distilled"):
        distil(job={"base": wordkiln.train(sentences(50), params={"sample": 0})})


@pytest.mark.parametrize("algorithm", ["word2vec", "fasttext", "glove", "contrastive"])
def test_other_algorithms_fine_tune_it(model, algorithm):
    params = {"sample": 0} if algorithm in ("word2vec", "fasttext") else {}
    texts = [f"{text} {text} banjo" for text in sentences(60, topics=["music", "money"])]
    tuned = wordkiln.train(texts, algorithm, base=model, params=params)
    assert "banjo" in words_of(tuned)
    assert cosine_similarity([tuned["river"]], [model["river"]])[0, 0] > 0.9


class Stopped(Exception):
    pass


class Watcher(Monitor):
    def __init__(self, stop_at=2.0):
        super().__init__()
        self.stop_at, self.batches, self.saved = stop_at, 0, None

    def report(self, progress, snapshot=None):
        self.batches += snapshot is not None
        if snapshot and progress.fraction > self.stop_at:
            self.saved = {name: array.copy() for name, array in snapshot().items()}
            raise Stopped


def test_a_stopped_job_resumes_without_asking_the_teacher_again(
    build_model, teacher, tmp_path, monkeypatch
):
    monkeypatch.setattr(encoding, "_SHARD_SECONDS", 0.005)
    uploads = {"teacher": pack_encoder(teacher, tmp_path / "teacher.zip")}
    job = {"uploads": uploads, "params": {"teacher": "teacher"}}
    text, whole, first, second = "\n".join(sentences(300)), Watcher(), Watcher(0.5), Watcher()
    expected = build_model(text, "distill", monitor=whole, **job)
    with pytest.raises(Stopped):
        build_model(text, "distill", monitor=first, **job)
    resumed = build_model(text, "distill", monitor=second, checkpoint=first.saved, **job)
    assert first.batches + second.batches == whole.batches
    assert np.array_equal(resumed.arrays["vectors"], expected.arrays["vectors"])


def test_a_real_teacher_beats_tfidf_on_rated_pairs(shared_data):
    with lzma.open(shared_data / "tasks/stsb/en-train.csv.xz", "rt", encoding="utf-8") as file:
        *sides, ratings = zip(*list(csv.reader(file))[:1000:5], strict=True)
    texts = [*sides[0], *sides[1]]
    params = {"teacher": "auto", "teacher_words": 100, "ngrams": 0}
    model = wordkiln.train(texts, "distill", params=params)
    assert metrics(model)["teacher"]["dim"] == 384
    ours, tfidf = (
        spearmanr(-paired_cosine_distances(*map(embed, sides)), np.array(ratings, float)).statistic
        for embed in (model.embed, TfidfVectorizer().fit(texts).transform)
    )
    assert ours > tfidf + 0.05
