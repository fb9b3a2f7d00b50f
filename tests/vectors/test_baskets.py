"""Items as words: integer ids, baskets, and answers from a list of candidates."""

import numpy as np
import pytest

import wordkiln
from wordkiln.client import Client
from wordkiln.errors import InvalidInput, UnknownWord

ITEMS = [*range(30), "whole milk", "aB3", "Ab3"]
BASKETS = [[str(item) for item in ITEMS[start::3]] for start in range(3)] * 20
PARAMS = {"dim": 3, "sample": 0, "epochs": 2}


@pytest.fixture(scope="module", params=["local", "remote"])
def shop(request):
    model = wordkiln.train(BASKETS, text={"tokenizer": "tokens"}, params=PARAMS)
    if request.param == "local":
        yield model
        return
    service = request.getfixturevalue("service")
    with Client(service.url, service.settings.ensure_admin_key()) as client:
        client.push("baskets", model)
        yield client.model("baskets")


def words(neighbors):
    return [near.word for near in neighbors]


@pytest.mark.parametrize("seven", [7, np.int64(7)])
def test_an_integer_is_the_word_that_its_digits_spell(shop, seven):
    assert seven in shop
    np.testing.assert_array_equal(shop[seven], shop["7"])
    np.testing.assert_array_equal(shop.embed([[seven, "aB3"]]), shop.embed(["7 aB3"]))
    assert shop.similarity(seven, 8) == shop.similarity("7", "8")
    assert shop.analogy([seven, 1], [2]) == shop.analogy("7 + 1 - 2")
    assert shop.odd_one_out([seven, 1, 2]) == shop.odd_one_out(["7", "1", "2"])
    found = shop.neighbors(seven, within=np.arange(5, 10), exclude=[5])
    assert sorted(words(found)) == ["6", "8", "9"]


@pytest.mark.parametrize("wrong", [7.0, True, None])
def test_another_kind_of_value_is_no_id(shop, wrong):
    with pytest.raises(InvalidInput, match="a string or a whole number"):
        shop.vectors([wrong])


@pytest.mark.parametrize("basket", [[1, 2, 3], [1, "whole milk", "sold out"], ["aB3", "aB3", "4"]])
def test_a_baskets_neighbours_are_those_of_its_vector_less_its_items(shop, basket):
    expected = shop.neighbors(shop.embed([basket])[0], 40, exclude=basket)
    assert len(expected) == len(
        set(ITEMS) - {*basket, *map(int, filter(str.isdigit, map(str, basket)))}
    )
    assert shop.neighbors(basket, 40) == shop.neighbors({"text": basket}, 40) == expected


def test_a_basket_of_unknown_items_is_missing(shop):
    assert shop.neighbors_batch([[998, 999]], missing="null") == [None]
    with pytest.raises(UnknownWord, match="998 999"):
        shop.neighbors([998, 999])


def test_a_texts_own_words_are_not_its_neighbours(ours):
    assert not {"w1", "w2"} & set(words(ours.neighbors({"text": "W1, w2"})))


@pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`")  # gensim calls its own
@pytest.mark.parametrize("step", [2, 70])
@pytest.mark.parametrize("method", ["add", "mul"])
def test_within_is_gensims_ranking_less_the_other_words(ours, theirs, method, step):
    allowed = theirs.index_to_key[::step]
    rank = theirs.most_similar if method == "add" else theirs.most_similar_cosmul
    expected = [pair for pair in rank(["w0", "w2"], ["w3"], topn=3000) if pair[0] in allowed][:10]
    within = ["unknown", *map(str.upper, allowed), ""]
    found = ours.analogy(["w0", "w2"], ["w3"], method=method, within=within)
    assert found == [(word, pytest.approx(score, abs=1e-5)) for word, score in expected]
    assert ours.neighbors("w0", within=["unknown"]) == ours.neighbors("w0", within=[]) == []


def test_a_list_that_changes_between_queries_is_read_again(ours):
    within = [f"w{row}" for row in range(1, 200)]
    best, second = words(ours.neighbors("w0", 2, within=within))
    within.remove(best)
    assert words(ours.neighbors("w0", 1, within=within)) == [second]
    assert words(ours.neighbors("w0", 1, within=[*within, 7, best])) == [best]


def test_within_gives_unknown_words_their_vectors_from_subwords():
    params = PARAMS | {"dim": 8, "buckets": 50}
    model = wordkiln.train(["red green blue black"] * 20, "fasttext", params=params)
    candidates = ["green", "greens", "blues", "black", "reds"]
    best = sorted(candidates[:-1], key=lambda word: -model.similarity("reds", word))
    assert words(model.neighbors("reds", 3, within=candidates)) == best[:3]
    assert (
        sorted(words(model.neighbors("reds", within=candidates, exclude=["Blues", "black"])))
        == candidates[:2]
    )
