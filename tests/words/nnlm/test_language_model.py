import lzma
import math

import numpy as np
import pytest

from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput
from wordkiln.model import Model

SMALL = {"dim": 16, "hidden": 15, "threads": 1}


@pytest.fixture(scope="module")
def base(build_model, animals):
    return build_model(animals, "nnlm", params=SMALL)


def likeliest(version, text):
    return Model(version).next_words(text, 1)[0]


def test_the_defaults_beat_the_bigram_model_on_real_text(build_model, shared_data):
    with lzma.open(shared_data / "enwiki-17m.txt.xz") as file:
        text = file.read(900_000)
    monitor = Monitor()
    version = build_model(text, "nnlm", params={"threads": 1}, monitor=monitor)
    metrics = version.manifest.metrics
    assert metrics["held_out_words"] > 5000
    assert metrics["perplexity"] < 0.97 * metrics["bigram_perplexity"]
    assert monitor.warnings == []
    assert likeliest(version, "the president of the United").word == "states"
    assert {"four", "five"} <= {near.word for near in Model(version).neighbors("three")}


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("loss", ["sampled", "softmax"])
def test_it_uses_words_that_a_bigram_cannot_see(build_model, animals, loss, threads):
    version = build_model(animals, "nnlm", params=SMALL | {"loss": loss, "threads": threads})
    assert likeliest(version, "The cat likes to") == ("purr", pytest.approx(1, abs=0.1))
    metrics = version.manifest.metrics
    assert metrics["perplexity"] < metrics["bigram_perplexity"]


def test_a_few_sampled_words_teach_the_probabilities_of_the_full_softmax(build_model):
    shares = {f"w{rank}": 1 / rank / sum(1 / np.arange(1, 51)) for rank in range(1, 51)}
    words = np.random.default_rng(0).choice(list(shares), 20_000, p=list(shares.values()))
    params = SMALL | {"negative": 2, "batch_size": 4, "window": 1, "epochs": 2}
    model = Model(build_model("".join(f"go {word}\n" for word in words), "nnlm", params=params))
    learnt = dict(model.next_words("go", 51))
    assert sum(abs(learnt[word] - share) for word, share in shares.items()) < 0.1


def test_unknown_words_are_passed_over_and_no_words_mean_the_start(base):
    model = Model(base)
    assert model.next_words("the zebra dog") == model.next_words("the dog")
    assert likeliest(base, "").word == "the"


def test_the_route_gives_shares_of_the_whole_vocabulary(service, animals):
    service.client.train("neural", animals, "nnlm", params=SMALL)

    def ask(k):
        reply = service.client.post("/v1/models/neural/next-words", json={"text": "the", "k": k})
        return {row["word"]: row["probability"] for row in reply.json()["results"]}

    everything, best = ask(100), ask(2)
    assert len(everything) == 11
    assert sum(everything.values()) == pytest.approx(1, abs=1e-5)
    assert list(best.items()) == sorted(everything.items(), key=lambda item: -item[1])[:2]
    for subject in ("dog", "cat", "cow", "fish"):
        assert everything[subject] == pytest.approx(0.25, abs=0.07)


def test_another_kind_of_model_has_no_next_words(build_model):
    with pytest.raises(InvalidInput, match="nnlm"):
        Model(build_model("a 1 2\n", "import")).next_words("a")


@pytest.mark.parametrize(("text", "held_out"), [("a b\n", 100), ("a b c\n" * 100, 0)])
def test_there_is_no_perplexity_without_held_out_words(build_model, text, held_out):
    params = SMALL | {"min_count": 1, "held_out": held_out, "epochs": 1}
    metrics = build_model(text, "nnlm", params=params).manifest.metrics
    assert (metrics["held_out_words"], metrics["perplexity"]) == (0, None)


def test_a_model_that_loses_to_the_bigrams_is_published_with_a_warning(build_model, animals):
    monitor, params = Monitor(), SMALL | {"learning_rate": 1e-9, "epochs": 1}
    version = build_model(animals, "nnlm", params=params, monitor=monitor)
    assert "a bigram model's is only" in monitor.warnings[0]
    # Untrained, it predicts by counts: three words have a fifth each, and eight a twentieth.
    unigram = math.exp(0.6 * math.log(5) + 0.4 * math.log(20))
    assert version.manifest.metrics["perplexity"] == pytest.approx(unigram, rel=0.15)


def test_fine_tuning_learns_new_words_and_remembers_old_ones(build_model, sentences, base):
    text = sentences({"owl": "hoot", "dog": "bark"}, 500)
    tuned = build_model(text, "nnlm", base=base, params={"threads": 1})
    old, new = Model(base)._kind.embeddings, Model(tuned)._kind.embeddings
    assert new.vocabulary.words() == [*old.vocabulary.words(), "hoot", "owl"]
    assert (new.vectors[:11] != old.vectors).any()
    assert tuned.manifest.spec["params"]["hidden"] == SMALL["hidden"]
    assert likeliest(tuned, "the owl likes to").word == "hoot"
    after_cat = dict(Model(tuned).next_words("the cat likes to", 13))
    assert after_cat["purr"] > 5 * max(after_cat["graze"], after_cat["swim"], after_cat["bark"])


def test_frozen_words_stay_still_and_can_move_in_a_later_job(build_model, sentences, base):
    text = sentences({"owl": "hoot", "dog": "bark"}, 500)
    frozen = build_model(text, "nnlm", base=base, params={"threads": 1, "freeze": True})
    assert frozen.arrays["vectors"][:11].tobytes() == base.arrays["vectors"].tobytes()
    assert likeliest(frozen, "the owl likes to").word == "hoot"
    later = build_model(text, "nnlm", base=frozen, params={"threads": 1, "epochs": 1})
    assert (Model(later).vector("dog") != Model(base).vector("dog")).any()


def test_aligning_turns_the_vectors_and_keeps_the_probabilities(build_model, animals, base):
    plain, turned = (
        Model(build_model(animals, "nnlm", params=SMALL | {"seed": 2, "epochs": 1}, align_to=to))
        for to in (None, base)
    )
    assert not np.allclose(plain.vector("dog"), turned.vector("dog"), atol=0.01)
    expected = dict(plain.next_words("the dog", 11))
    assert dict(turned.next_words("the dog", 11)) == pytest.approx(expected, rel=1e-3)
