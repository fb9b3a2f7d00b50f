import json
import lzma
import random

import numpy as np
import pytest
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import ndcg_score
from sklearn.preprocessing import normalize

import wordkiln
from tests.words.train.topics import TOPICS, topic_text, topics_are_apart
from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput
from wordkiln.training.contrastive import lsa as decomposition
from wordkiln.training.contrastive import tuning
from wordkiln.training.contrastive.kernels.pooled import multiply_sparse, new_places, weigh_texts
from wordkiln.training.kernels.rows import new_rows
from wordkiln.vectors.pooling import pooling_weights

TEXT = topic_text(lines=600)
RARE = [f"only{number}" for number in range(600)]
NUMBERED = [f"{line} {word}" for line, word in zip(TEXT.splitlines(), RARE, strict=True)]
ONE_THREAD = {"dim": 24, "threads": 1}
PAIRED = {"files": ["pairs.jsonl"], "read": {"field": "q", "pair_field": "a"}}


def cosines(model, firsts, seconds):
    return model.embed(firsts, normalize=True) @ model.embed(seconds, normalize=True).T


def translations(count, seed):
    """Pairs of texts that share no word: each of 200 words has one translation."""
    draw = random.Random(seed)
    drawn = [draw.sample(range(200), 5) for _ in range(count)]
    return [{side: " ".join(f"{side}{n}" for n in text) for side in "qa"} for text in drawn]


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture(scope="module")
def base(build_model):
    return build_model(TEXT, "contrastive", params=ONE_THREAD)


@pytest.mark.parametrize("threads", [1, 3])
def test_training_lowers_the_loss_and_parts_the_topics(build_model, threads):
    version = build_model(TEXT, "contrastive", params={"threads": threads, "batch": 8})
    metrics = version.manifest.metrics
    assert (version.manifest.dim, metrics["examples"]) == (256, 6000)
    assert metrics["epoch_losses"][-1] < metrics["epoch_losses"][0]
    assert topics_are_apart(version)


def test_queries_pool_a_text_as_training_does(base):
    model, text = wordkiln.Model(base), "cat cat cat oak 猫 dog dog"
    vocabulary = model._kind.embeddings.vocabulary
    weights = pooling_weights(vocabulary, np.arange(len(model)), "tfidf").astype("f4")
    ids = np.array([*map(vocabulary.index, text.split()), -1], np.int32)
    table, trained = new_rows(len(model), 24), new_rows(1, 24)
    table[:, :24] = model._kind.embeddings.vectors
    multiply_sparse(trained, weigh_texts(ids, weights, new_places(len(model))), table)
    served = model.embed([text], normalize=True)
    np.testing.assert_allclose(served, normalize(trained[:, :24]), atol=1e-6)


class Keeper(Monitor):
    checkpoint = None

    def report(self, progress, snapshot=None):
        if snapshot and progress.fraction < 0.5:
            self.checkpoint = {name: array.copy() for name, array in snapshot().items()}


def test_one_thread_gives_the_same_bytes_even_when_it_resumes(build_model, base):
    first, second = Keeper(), Keeper()
    whole = build_model(TEXT, "contrastive", params=ONE_THREAD, monitor=first)
    resumed = build_model(
        TEXT, "contrastive", params=ONE_THREAD, monitor=second, checkpoint=first.checkpoint
    )
    assert second.checkpoint is None  # It did not start again.
    assert resumed.manifest.files == whole.manifest.files == base.manifest.files
    other = build_model(TEXT, "contrastive", params=ONE_THREAD | {"seed": 2})
    assert other.manifest.files != whole.manifest.files


def test_pairs_teach_what_neither_side_shows_and_half_empty_records_shift_nothing(build_model):
    records, monitor = translations(1500, 0), Monitor()
    records[3]["q"], records[10]["a"], records[20] = "", "?!", {"q": "", "a": ""}
    version = build_model(
        as_lines(records), "contrastive", params={"dim": 64}, monitor=monitor, **PAIRED
    )
    unseen = translations(200, 1)
    scores = cosines(wordkiln.Model(version), *([pair[side] for pair in unseen] for side in "qa"))
    assert (scores.argmax(axis=1) == np.arange(200)).all()
    assert version.manifest.metrics["examples"] == 10 * 1497
    assert any(warning.startswith("3 of 1,500 records") for warning in monitor.warnings)


@pytest.mark.parametrize(
    "text", [{"tokenizer": "tokens"}, {"stop_words": ["the"], "phrases": {}}, {"stem": "english"}]
)
def test_pairs_stay_in_step_under_any_text_settings(build_model, text):
    records = [{"q": [], "a": ["the"]}, {"q": ["x\n\ny", "\x00\x1e"], "a": []}]
    records += [{"q": [f"q{number}"], "a": [f"a{number}"]} for number in range(30)]
    version = build_model(as_lines(records), "contrastive", text=text, **PAIRED)
    scores = cosines(wordkiln.Model(version), *([f"{s}{n}" for n in range(30)] for s in "qa"))
    assert (scores.argmax(axis=1) == np.arange(30)).all()


def test_a_pair_may_be_two_single_words():
    pairs = [{"text": "sofa", "other": "couch"}, {"text": "lift", "other": "elevator"}]
    model = wordkiln.train(pairs, "contrastive", read={"pair_field": "other"})
    assert [model.neighbors(word, 1)[0].word for word in ("sofa", "lift")] == ["couch", "elevator"]


@pytest.mark.parametrize(
    ("corpus", "fields", "message"),
    [
        ("one\nword\neach\n", {}, "no training pairs"),
        (as_lines([{"q": "a b", "a": ""}, {"q": "c", "a": "d"}]), PAIRED, "1 of 2 have them"),
    ],
)
def test_a_corpus_with_nothing_to_pair_is_refused(build_model, corpus, fields, message):
    with pytest.raises(InvalidInput, match=message):
        build_model(corpus, "contrastive", **fields)


@pytest.mark.parametrize("dim", [1, 256])
@pytest.mark.parametrize("corpus", ["a b", "a b\n" * 9, "a b\nc\n", TEXT.replace("\n", " ")])
def test_odd_corpora_give_every_word_a_vector(build_model, corpus, dim):
    vectors = build_model(corpus, "contrastive", params={"dim": dim}).arrays["vectors"]
    assert np.isfinite(vectors).all()
    assert dim == 1 or vectors.any(axis=1).all()


def test_words_outside_the_decomposed_sample_are_placed_too(build_model, monkeypatch):
    monkeypatch.setattr(decomposition, "_SAMPLE_PASSAGES", 100)
    monkeypatch.setattr(decomposition, "_BLOCK_PASSAGES", 70)
    model = wordkiln.Model(build_model("\n".join(NUMBERED), "contrastive", params={"dim": 4}))
    nearest = cosines(model, RARE, [" ".join(topic) for topic in TOPICS]).argmax(axis=1)
    assert all(line.split()[0] in TOPICS[n] for line, n in zip(NUMBERED, nearest, strict=True))


def test_in_a_large_corpus_a_rare_word_still_finds_its_text(build_model, monkeypatch):
    monkeypatch.setattr(tuning, "_SMALL_WORDS", 10)
    monkeypatch.setattr(tuning, "_LARGE_WORDS", 100)
    version = build_model("\n".join(NUMBERED), "contrastive", params={"threads": 1})
    nearest = cosines(wordkiln.Model(version), RARE, NUMBERED).argmax(axis=1)
    assert np.mean(nearest == np.arange(len(RARE))) > 0.95
    assert version.manifest.metrics["temperature"] == 0.07


def test_words_that_begin_alike_or_share_a_character_start_closer():
    texts = ["refunds take days", "refunded money", "parcel late", "汽车 很快", "火车 晚点"]
    model = wordkiln.train(texts, "contrastive")
    for word, kin in (("refunds", "refunded"), ("汽车", "火车")):
        assert model.similarity(word, kin) > model.similarity(word, "parcel") + 0.2


@pytest.mark.parametrize("freeze", [False, True])
def test_fine_tuning_places_new_words_and_leaves_unseen_ones_alone(build_model, base, freeze):
    topics = [[*TOPICS[0], "llama"], [*TOPICS[1], "maple"]]
    tuned = build_model(
        topic_text(topics, 300), "contrastive", base=base, params=ONE_THREAD | {"freeze": freeze}
    )
    before, after = wordkiln.Model(base), wordkiln.Model(tuned)
    assert len(after) == len(before) + 2
    scores = cosines(after, ["llama", "maple"], [" ".join(topic) for topic in TOPICS])
    assert scores.argmax(axis=1).tolist() == [0, 1]
    assert (after["red"] == before["red"]).all()
    assert (after["cat"] == before["cat"]).all() == freeze


def test_a_preset_fills_in_only_what_is_unset(build_model):
    version = build_model(TEXT, "contrastive", preset="fast", params={"dim": 8})
    assert (version.manifest.dim, version.manifest.spec["params"]["epochs"]) == (8, 4)


@pytest.mark.parametrize("name", ["cranfield", "xquad-en"])
def test_search_by_vectors_is_level_with_lsa(shared_data, name):
    def read(file):
        with lzma.open(
            shared_data / "tasks" / name / f"{file}.xz", "rt", encoding="utf-8"
        ) as lines:
            return list(lines)

    documents, queries = (
        {record["_id"]: record["text"] for record in map(json.loads, read(f"{part}.jsonl"))}
        for part in ("corpus", "queries")
    )
    relevant = {tuple(line.split()[:2]) for line in read("qrels.tsv")}
    truth = [[(query, document) in relevant for document in documents] for query in queries]
    documents, queries = list(documents.values()), list(queries.values())
    model = wordkiln.train(documents, "contrastive", params={"threads": 1})
    weighting = TfidfVectorizer(
        analyzer=model._kind.embeddings.pipeline.tokenize, sublinear_tf=True
    )
    svd = TruncatedSVD(256, random_state=0)
    lsa = normalize(svd.fit_transform(weighting.fit_transform(documents)))
    theirs = svd.transform(weighting.transform(queries)) @ lsa.T
    ours = cosines(model, queries, documents)
    assert ndcg_score(truth, ours, k=10) >= ndcg_score(truth, theirs, k=10)
