"""A classifier with a pretrained encoder: its cascade, its report, and its updates."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import wordkiln
from tests.classify.tickets import CUES, as_csv, best, tickets
from tests.encoders.pretrained import tiny
from wordkiln.classify.queries import ClassifyRequest
from wordkiln.classify.train.blending import _max_doubt
from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.errors import InvalidInput
from wordkiln.jobs.checks import check_arrays
from wordkiln.sklearn import TextClassifier

TOPICS = {
    "a": "dog cat horse cow sheep tiger rabbit wolf goat pig mouse bear lion fox deer monkey",
    "b": "bread cheese soup pizza rice pasta cake salad steak butter pie stew toast jam curry taco",
    "c": "car truck bus train plane boat tram van ship taxi ferry jet tractor bike yacht lorry",
}
ROWS = [(word, label) for label, words in TOPICS.items() for word in words.split()]
UNSEEN = {"elephant": "a", "sandwich": "b", "helicopter": "c", "zebra": "a", "omelette": "b"}

# The tiny encoder knows few of the tickets' words.
TINY = pytest.mark.filterwarnings("ignore:params.encoder does not know")


def train(texts, labels, base=None, **params):
    job = {"base": base} if base else {}
    return wordkiln.train(texts, "classifier", labels=labels, params=params, **job)


@pytest.fixture(scope="module")
def topics():
    return train(*zip(*ROWS, strict=True), encoder="auto")


@pytest.fixture(scope="module")
def english(topics):
    return wordkiln.encoder("auto")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny.write(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def support(english):
    return train(*tickets(200, noise=0.05), encoder=english)


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reach any encoder during the test."""
    texts, encode = [], Encoder.encode

    def record(self, some, *arguments, **options):
        texts.extend(some)
        return encode(self, some, *arguments, **options)

    monkeypatch.setattr(Encoder, "encode", record)
    return texts


def test_the_encoder_labels_texts_that_share_no_word_with_the_rows(topics):
    assert best(topics, [*UNSEEN]) == [*UNSEEN.values()]
    assert [type(found) for found in topics.classify(["", " ", "\U0001f984"])] == [
        wordkiln.NothingKnown
    ] * 3
    np.testing.assert_allclose(topics.probabilities([*UNSEEN, ""]).sum(axis=1), 1, atol=1e-6)


def test_the_report_describes_the_cascade(topics):
    report = topics.info()["metrics"]["validation"]
    assert report["accuracy"] > 0.9 > 0.6 > report["accuracy_without_encoder"]
    assert report["encoder_share"] == 1
    assert min(label.recall for label in topics.labels()) > 0.8


def test_the_encoder_finds_a_mislabelled_row(english):
    texts, labels = zip(*ROWS, ("giraffe", "c"), strict=True)
    report = train(texts, labels, encoder=english).info()["metrics"]["validation"]
    assert [report["mislabelled"][0][key] for key in ("text", "predicted")] == ["giraffe", "a"]


def test_a_labels_name_counts_as_evidence(english):
    texts, labels = zip(*ROWS[::4], strict=True)
    names = {"a": "wild_animals", "b": "foodAndCooking", "c": "vehicles"}

    def likelihood(names):
        model = train(texts, [*map(names.get, labels)], encoder=english)
        columns = [label.label for label in model.labels()]
        wanted = [columns.index(names[label]) for label in UNSEEN.values()]
        return model.probabilities([*UNSEEN])[range(len(wanted)), wanted].mean()

    assert likelihood(names) > likelihood({"a": "1", "b": "2", "c": "3"})


def test_only_doubtful_texts_reach_the_encoder(support, encoded):
    sure, doubtful = ["my card chip is contactless", "refund my money"], ["trip to spain", "qqq"]
    found = support.probabilities([*sure, *doubtful])
    assert encoded == doubtful
    assert np.array_equal(found[:2], train(*tickets(200, noise=0.05)).probabilities(sure))
    assert best(support, doubtful[:1]) == ["travel"]


def test_a_texts_answer_does_not_depend_on_its_batch(support):
    texts = ["trip to spain", "my card", "please help " * 300, "", ["forgot", "my", "pin"], "visa"]
    alone = np.vstack([support.probabilities([text]) for text in texts])
    np.testing.assert_allclose(support.probabilities(texts * 3)[:6], alone, atol=1e-5)


def test_an_explanation_names_the_word_that_moved_the_encoder(topics):
    [[found], [long]] = topics.classify(["look at that elephant", "bus " * 999], explain=True)
    assert (found.label, found.words[0].word) == ("a", "elephant")
    assert (long.label, long.words[0].word) == ("c", "bus")


def test_several_labels_and_negative_rows(english):
    words = {label: own.split() for label, own in TOPICS.items()}
    rows = [(word, [label] * (label != "c")) for word, label in ROWS]
    rows += [(f"{x} and {y}", ["a", "b"]) for x, y in zip(words["a"], words["b"], strict=True)]
    model = train(*zip(*rows, strict=True), encoder=english)
    found = model.classify(["elephant", "elephant and sandwich", "helicopter"])
    assert [{each.label for each in own} for own in found] == [{"a"}, {"a", "b"}, set()]


@pytest.mark.parametrize("labels", [["x", "y"], [["x"], []]])
def test_a_job_with_no_held_out_rows_still_learns(english, labels):
    model = train(["a dog", "a cake"], labels, encoder=english, validation=0)
    puppy, dessert = model.probabilities(["puppy", "dessert"])[:, 0]
    assert puppy > 0.5 > dessert
    check_arrays(model._version)


def test_the_limit_falls_as_the_encoder_corrects_more():
    before = np.tile(np.float32([0.6, 0.4]), (1000, 1))
    half = np.float32([[0.05, 0.95], [0.9, 0.1]])[np.arange(1000) % 2]
    assert _max_doubt(before, half, False) == pytest.approx(0.04 * 0.4 / 0.45, rel=0.01)
    assert _max_doubt(before, before, False) > 1


@TINY
def test_an_update_encodes_only_new_texts_and_equals_one_job(folder, synonyms, encoded):
    old, new = tickets(60, [*CUES][:3]), tickets(20, ["travel"])
    base = train(*old, encoder=folder, vectors=synonyms)
    encoded.clear()
    updated = train([*new[0], old[0][0]], [*new[1], old[1][0]], base)
    assert sorted(encoded) == sorted([*new[0], *CUES])
    whole = train(new[0] + old[0], new[1] + old[1], encoder=folder, vectors=synonyms)
    texts = ["the bank", "a river", "refund flight", "holiday"]
    np.testing.assert_allclose(updated.probabilities(texts), whole.probabilities(texts), atol=1e-3)
    check_arrays(updated._version)


@TINY
def test_an_update_may_add_change_or_drop_the_encoder(folder, english, encoded):
    (texts, labels), more = tickets(40), (["lost my card"], ["card"])
    model = train(texts, labels)
    for encoder in folder, english:
        encoded.clear()
        model = train(*more, model, encoder=encoder)
        assert set(texts) < set(encoded)
    assert "encoder" not in train(*more, model, encoder=None).info()["metrics"]


@TINY
def test_without_store_text_no_rows_vector_is_kept(folder):
    version = train(*tickets(40), encoder=folder, store_text=False)._version
    assert not [name for name in version.arrays if name.startswith("row_")]
    check_arrays(version)


def test_an_encoder_for_another_language_is_warned_of(folder):
    with pytest.warns(UserWarning, match=r"params\.encoder does not know 100%"):
        train(["красное вино", "горячий чай"], ["bar", "cafe"], encoder=folder, validation=0)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("cascade", lambda array: array * np.nan),
        ("cascade_weights", lambda array: array[1:]),
        ("joint_weight_labels", lambda array: array + 4),
        ("joint_weight_bounds", lambda array: array[:-1]),
        ("joint_biases", lambda array: array[1:]),
        ("row_vectors", lambda array: array[1:]),
    ],
)
def test_a_damaged_second_stage_is_refused(support, name, damage):
    arrays = dict(support._version.arrays)
    with pytest.raises(InvalidInput, match=name):
        check_arrays(replace(support._version, arrays=arrays | {name: damage(arrays[name])}))


def test_a_server_never_encodes_on_the_event_loop(support, intents):
    def cost(model, **options):
        return model._kind.predict_cost(ClassifyRequest.of(texts=["my card is lost"], **options))

    assert (cost(intents).light, cost(support).light) == (True, False)
    assert cost(intents).scan == 0 < 3 * cost(support).scan < cost(support, explain=True).scan


def test_a_test_file_is_scored_with_the_bases_encoder(topics, tmp_path):
    (file := tmp_path / "test.csv").write_text(as_csv(UNSEEN, UNSEEN.values()))
    job = {"labels": ["a"], "base": topics, "evaluation": {"labelled": [file]}}
    scores = wordkiln.train(["donkey"], "classifier", **job).info()["metrics"]["evaluation"]
    assert [score["accuracy"] for score in scores.values()] == [1]


def test_scikit_learn_passes_the_encoder_on(english):
    estimator = TextClassifier(params={"encoder": english}).fit(*zip(*ROWS, strict=True))
    assert estimator.predict([*UNSEEN]).tolist() == [*UNSEEN.values()]


def test_with_no_encoder_onnx_runtime_is_not_imported():
    code = (
        "import sys, wordkiln\n"
        "model = wordkiln.train(['a dog', 'a cake'], 'classifier', labels=['x', 'y'])\n"
        "model.classify(['dog'])\n"
        "print({'onnxruntime', 'onnx', 'tokenizers', 'huggingface_hub'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "set()\n"
