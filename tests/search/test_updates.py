"""An index built on a base, and on another model's vectors."""

import numpy as np
import pytest

import wordkiln
from tests.search.samples import AS_WRITTEN, ids, words_index, zipf_texts
from wordkiln.errors import InvalidInput, TrainingWarning


@pytest.fixture(scope="module")
def glove(tmp_path_factory):
    path = tmp_path_factory.mktemp("glove") / "glove.txt"
    path.write_text("cat 1 0 0\nkitten 0.9 0.1 0\nship 0 1 0\nboat 0 0.9 0.1\nthe 0 0 1\n")
    return wordkiln.load(path)


def test_an_update_answers_as_a_fresh_build_does(index, records, tmp_path):
    texts = zipf_texts(3, 9, longest=900)
    new = [
        {"id": id_, "text": f"{text} novel", "shelf": 7, "tags": []}
        for id_, text in zip(["d50", "d4200", "extra"], texts, strict=True)
    ]
    params = {"remove": ["d0", "d4499"], "threads": 1}
    updated = wordkiln.train(new, "index", base=index.save(tmp_path / "base"), params=params)
    kept = [record for record in records if record["id"] not in ("d0", "d4499", "d50", "d4200")]
    spec = index.info()["spec"]
    fresh = wordkiln.train(
        kept + new, "index", read=spec["read"], text=AS_WRITTEN, params=spec["params"]
    )
    queries = [*zipf_texts(20, 5), "novel", {"id": "extra"}]
    for options in ({"mode": "bm25"}, {"mode": "bm25", "filter": {"shelf": 7}}):
        ours, theirs = (model.search_batch(queries, **options) for model in (updated, fresh))
        assert [*map(ids, ours)] == [*map(ids, theirs)]
        assert ours[0][0].score == pytest.approx(theirs[0][0].score, 1e-6)
    assert updated.documents(limit=5000) == fresh.documents(limit=5000)
    metrics = updated.info()["metrics"]
    assert (metrics["added"], metrics["replaced"], metrics["removed"]) == (1, 2, 2)


def test_a_removed_document_leaves_no_trace_and_its_number_is_not_used_again():
    first = wordkiln.train(["red hat", "blue coat", "secret plans"], "index")
    second = wordkiln.train(algorithm="index", base=first, params={"remove": [2]})
    assert not any(b"secret" in array.tobytes() for array in second._version.arrays.values())
    third = wordkiln.train(["green hat"], "index", base=second)
    assert (ids(third.documents().data), len(first)) == (["0", "1", "3"], 3)


def test_a_field_can_join_later():
    first = words_index(["red hat"])
    second = words_index([{"text": "blue hat", "n": 1}], base=first, read={"keep_fields": ["n"]})
    assert [hit.fields for hit in second.search("hat")] == [{}, {"n": 1}]
    assert ids(second.search("hat", filter={"n": None})) == ["0"]


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ({"params": {"remove": ["a", "b"]}}, "No document with a word would be left"),
        ({"texts": ["cap"], "ids": ["a"], "params": {"remove": ["a"]}}, "in the files too"),
        ({"text": {"stem": "german"}}, "comes from the base"),
        ({"params": {"store_text": True}}, "stores no text"),
        ({"texts": ["cap"], "base": None, "params": {"remove": ["a"]}}, "set base too"),
        ({"texts": ["cap"], "base": None, "text": {"phrases": {}}}, "text.phrases"),
    ],
)
def test_a_wrong_update_is_told_why(job, cause):
    base = words_index(["hat", "coat"], ids=["a", "b"], params={"store_text": False})
    with pytest.raises(InvalidInput, match=cause):
        wordkiln.train(algorithm="index", **{"base": base} | job)


def test_an_unknown_id_to_remove_is_a_warning():
    with pytest.warns(TrainingWarning, match="lacks 1 of the ids.*'9'"):
        assert (
            len(words_index(None, base=words_index(["a1", "b1"]), params={"remove": [9, 1]})) == 1
        )


@pytest.mark.parametrize("storage", ["float32", "int8"])
def test_another_models_vectors_find_synonyms_and_outlive_it(glove, storage):
    params = {"vectors": glove, "store_text": False}
    first = wordkiln.train(
        ["the cat", "a cat ship", "zebra"], "index", params=params, storage=storage
    )
    second = wordkiln.train(["the ship"], "index", base=first, params={"remove": ["1"]})
    assert (ids(second.search("boat")), second.search("boat", mode="bm25")) == (["3"], [])
    assert ids(second.search("zebra")) == ["2"]
    cosine = np.prod(glove.embed(["kitten", "the cat"], normalize=True), axis=0).sum()
    assert second.search("kitten", mode="dense")[0].score == pytest.approx(cosine, abs=0.01)
    assert second.info()["spec"]["storage"] == storage
    with pytest.raises(InvalidInput, match="no text to embed"):
        wordkiln.train(algorithm="index", base=second, params={"vectors": glove})


def test_vectors_can_be_given_to_an_index_that_had_none(glove):
    model = wordkiln.train(
        algorithm="index", base=words_index(["cat", "ship"]), params={"vectors": glove}
    )
    assert model.search("kitten")[0].id == "0"
    with pytest.warns(TrainingWarning, match="knows no word"):
        wordkiln.train(["猫"], "index", params={"vectors": glove})


def test_an_update_of_articles_reads_files_whole_but_texts_one_by_one(tmp_path):
    for name, text in {"old/a.txt": "red\nhat", "new/a.txt": "blue\ncoat"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    first = words_index(None, files=tmp_path / "old", read={"document": "file", "id_field": "file"})
    assert words_index(None, files=tmp_path / "new", base=first).documents().data == [
        ("a.txt", "blue\ncoat", {}, None)
    ]
    assert len(words_index(["cap", "scarf"], ids=["b", "c"], base=first)) == 3
