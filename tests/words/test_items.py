import random
import warnings
from collections import Counter

import numpy as np
import pytest

import wordkiln
from tests.readers.uploads import prepared, spelled
from wordkiln.training.epochs import Task
from wordkiln.words.spec.word2vec import Word2VecParams
from wordkiln.words.train.held_out_items import HeldOutItems
from wordkiln.words.train.kernels.shuffling import shuffle_documents
from wordkiln.words.train.text_chunks import TextChunks

UNORDERED = {"window": "document", "sample": 0, "threads": 1}


def shelf_baskets(count=1500):
    """Four items of one shelf. Item i is on shelf i % 10, among 12."""
    draw = random.Random(1)
    shelves = (draw.randrange(10) for _ in range(count))
    return [[f"I{10 * place + at:03}" for place in draw.sample(range(12), 4)] for at in shelves]


def test_a_shuffle_stays_within_documents_and_makes_every_order_alike():
    ids = np.tile(np.array([0, 1, 2, -1], np.int32), 6000)
    shuffle_documents(ids, np.array([1], np.uint64))
    orders = Counter(map(tuple, ids.reshape(-1, 4).tolist()))
    assert all(sorted(order[:3]) == [0, 1, 2] and order[3] == -1 for order in orders)
    assert list(orders.values()) == pytest.approx([1000] * 6, rel=0.12)


def test_pieces_keep_documents_apart_and_draw_on_the_whole_of_a_long_one():
    lengths = [3, 0, 500, 1, 0, 0, 40, 7]
    documents = np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])
    ids = np.concatenate([[*document, -1] for document in documents]).astype(np.int32)
    owners = np.r_[np.repeat(range(len(lengths)), lengths), -1]
    counts = np.ones(sum(lengths), np.int64)
    ordered = TextChunks(ids, counts, Word2VecParams(window=20), 6)
    shuffled = TextChunks(ids, counts, Word2VecParams(window="document"), 6)
    for chunk in range(ordered.count):
        (plain, _), (mixed, _) = (each.ids(Task(chunk, 0, chunk)) for each in (ordered, shuffled))
        assert owners[mixed].tolist() == owners[plain].tolist()
        assert len(set(mixed)) == len(set(plain))
    seen = {word for seed in range(200) for word in shuffled.ids(Task(10, 0, seed))[0]}
    assert seen == set(documents[2])


@pytest.mark.filterwarnings("ignore:Recommending the most popular")
@pytest.mark.parametrize(("window", "follows"), [(5, True), ("document", False)])
def test_neighbours_follow_sorted_ids_only_under_an_ordered_window(window, follows):
    draw, items = random.Random(1), [f"I{number:03}" for number in range(300)]
    baskets = [sorted(draw.sample(items, 60)) for _ in range(500)]
    model = wordkiln.train(baskets, params=UNORDERED | {"window": window})
    gaps = [abs(int(item[1:]) - int(model.neighbors(item, 1)[0].word[1:])) for item in items]
    # Two ids drawn at random lie 100 apart on average.
    assert np.mean(gaps) < 20 if follows else np.mean(gaps) > 85


def test_held_out_items_are_last_new_to_their_document_and_gone_from_training(tmp_path):
    baskets = shelf_baskets() + [["a", "b", "a"], ["c"]] * 200
    corpus = prepared("\n".join(map(" ".join, baskets)), text={"tokenizer": "tokens"})
    held_out = HeldOutItems.choose(corpus)
    hidden = held_out.hidden_from(corpus, tmp_path)
    before, after = (Counter(tuple(each) for each in spelled(c) if each) for c in (corpus, hidden))
    whole = [
        tuple(corpus.words[row] for row in (*rows, item))
        for rows, item in zip(held_out.baskets, held_out.items, strict=True)
    ]
    assert len(whole) == int(0.02 * sum(map(len, baskets)))
    assert before - after == Counter(whole)
    assert after - before == Counter(basket[:-1] for basket in whole)
    assert all(len(basket) == 4 for basket in whole)
    assert held_out.counts.tolist() == np.bincount(hidden.ids[hidden.ids >= 0]).tolist()


def test_a_job_reports_recall_beside_popularity():
    model = wordkiln.train(shelf_baskets(), params=UNORDERED | {"epochs": 20})
    report = model.info()["metrics"]["recommendations"]
    assert report["held_out"] == 120
    # The rest of a shelf fits in ten places; popularity can only guess 10 of 117.
    assert report["recall_at_10"] == {
        "neighbors": 1,
        "next_words": 1,
        "popular": pytest.approx(0.085, abs=0.07),
    }


def test_a_job_warns_when_popularity_wins():
    draw, items = random.Random(1), [f"I{number}" for number in range(200)]
    shares = [1 / (rank + 1) for rank in range(200)]
    rows = [{"user": at // 6, "item": draw.choices(items, shares)[0]} for at in range(9000)]
    with pytest.warns(UserWarning, match="most popular items beats"):
        model = wordkiln.train(
            rows, read={"group_by": "user", "field": "item"}, params={"threads": 1}
        )
    recalls = model.info()["metrics"]["recommendations"]["recall_at_10"]
    assert recalls["neighbors"] < recalls["popular"]


def test_a_small_job_holds_nothing_out():
    with warnings.catch_warnings(action="error"):
        model = wordkiln.train(shelf_baskets(300), params=UNORDERED)
    assert "recommendations" not in model.info()["metrics"]


@pytest.mark.parametrize("storage", ["float32", "int8"])
def test_next_words_are_the_rest_of_the_baskets_shelf(storage):
    model = wordkiln.train(shelf_baskets(), params=UNORDERED | {"epochs": 20}, storage=storage)
    found = model.next_words(["I003", "I013", "unknown"], k=200)
    assert {item.word for item in found[:10]} == {f"I{10 * place + 3:03}" for place in range(2, 12)}
    assert len(found) == 118
    assert sum(item.probability for item in found) == pytest.approx(1)
    assert model.next_words(["unknown"], k=1)[0].word == model._kind.embeddings.vocabulary.word(0)


@pytest.mark.parametrize("noise_exponent", [0, 0.75])
def test_next_words_gives_the_true_shares_whatever_the_noise(noise_exponent):
    draw, items = random.Random(1), [f"I{number}" for number in range(30)]
    shares = np.linspace(1, 6, 30) / 105
    baskets = [["tea", item] for item in draw.choices(items, shares, k=20_000)]
    with warnings.catch_warnings(action="ignore"):
        model = wordkiln.train(baskets, params=UNORDERED | {"noise_exponent": noise_exponent})
    found = dict(model.next_words(["tea"], k=30))
    assert [found[item] for item in items] == pytest.approx(shares, rel=0.25)
