"""Ids and items that pandas made float are the same as the integers."""

import numpy as np
import pandas as pd
import pytest

import wordkiln
from tests.readers.uploads import prepared, spelled
from wordkiln.errors import InvalidInput


def index(texts=None, params=None, **job):
    return wordkiln.train(texts, "index", params={"vectors": None, **(params or {})}, **job)


def stored(model):
    return {each.id: each.text for each in model.documents().data}


@pytest.mark.parametrize("source", ["memory", "file"])
def test_float_ids_are_replaced_and_removed_by_integers(source, tmp_path):
    frame = pd.DataFrame({"id": [1.0, 2.0, 10.0], "text": ["king", "queen", "river"]})
    frame.to_csv(tmp_path / "a.csv")
    if source == "memory":
        old = index(frame.text, ids=frame.id)
    else:
        old = index(files=[tmp_path / "a.csv"], read={"id_field": "id"})
    new = index(["lake"], {"remove": np.array([2.0])}, ids=[1], base=old)
    assert stored(new) == {"10": "river", "1": "lake"}
    assert new._kind.segments.rows(["1.0", "10"], "ids") == [1, 0]


def test_a_base_keeps_its_spelling_of_an_id():
    old = index(["king", "queen"], ids=["1.0", "2.0"])
    assert stored(index(["lake"], {"remove": [2]}, ids=[1], base=old)) == {"1.0": "lake"}


def test_versions_are_not_merged(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,king\n1.1,queen\n1.10,river\n")
    (tmp_path / "b.csv").write_text("id,text\n1.0,lake\n")
    old = index(files=[tmp_path / "a.csv"], read={"id_field": "id"})
    assert [*stored(index(files=[tmp_path / "b.csv"], base=old))] == ["1", "1.1", "1.10", "1.0"]


def test_one_id_in_both_spellings_is_a_repeat():
    with pytest.raises(InvalidInput, match="'1' is repeated"):
        index(["king", "queen"], ids=[1, 1.0])


def test_groups_and_items_are_one_across_files():
    files = {"a.csv": "user,item\n1.0,70.0\n2.0,8.0\n", "b.csv": "user,item\n1,8\n2,70\n"}
    corpus = prepared(
        files, read={"field": "item", "group_by": "user"}, text={"tokenizer": "tokens"}
    )
    assert spelled(corpus) == [["70", "8"], ["8", "70"]]


def test_an_item_is_found_in_either_spelling():
    model = wordkiln.train([[1.0, 2.0, 3.0]] * 20, params={"dim": 8, "sample": 0})
    assert sorted(model) == ["1", "2", "3"]
    np.testing.assert_array_equal(model["1.0"], model["1"])
    assert [found[0] for found in model.next_words(["1.0", "2"])] == ["3"]
