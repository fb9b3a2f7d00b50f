"""An index after any writes answers as a fresh build of the same documents does."""

import pickle
import random

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import wordkiln
from tests.search.samples import AS_WRITTEN, ids, words_index, zipf_texts
from wordkiln.errors import InvalidInput

READ = {"id_field": "id", "keep_fields": ["shelf", "day"]}


def record(id_, text, draw):
    day = f"2024/03/{draw.randint(1, 28):02}"
    return {"id": id_, "text": text, "shelf": draw.choice([None, 1, 2, 3]), "day": day}


def assert_alike(index, held, queries):
    """Compare an index with a fresh build of a dictionary's records."""
    fresh = words_index([*held.values()], read=READ, text=AS_WRITTEN)
    assert index.documents(limit=10_000) == fresh.documents(limit=10_000)
    late = {"day": {"gte": "2024-03-15"}, "shelf": [1, None]}
    for options in ({}, {"filter": late}, {"k": 3, "passages": 2}):
        ours, theirs = (m.search_batch(queries, mode="bm25", **options) for m in (index, fresh))
        for own, other in zip(ours, theirs, strict=True):
            assert [hit.score for hit in own] == pytest.approx([hit.score for hit in other], 1e-5)
            # Rounding may order two documents of equal score either way.
            clear = {hit.id: hit[2:10] for hit in other if hit.score > other[-1].score * 1.0001}
            assert clear.items() <= {hit.id: hit[2:10] for hit in own}.items()
    assert index.facets("w3", ["shelf", "day"], limit=5) == fresh.facets(
        "w3", ["shelf", "day"], limit=5
    )
    assert index.duplicates(0.6) == fresh.duplicates(0.6)
    assert index.vocabulary(limit=1000) == fresh.vocabulary(limit=1000)
    assert index.info()["vocab_size"] == fresh.info()["vocab_size"]


@pytest.mark.parametrize("seed", range(3))
def test_any_writes_answer_as_a_fresh_build_does(seed, tmp_path):
    draw, texts = random.Random(seed), iter(zipf_texts(9000, seed, words=900))
    held = {f"d{at}": record(f"d{at}", next(texts), draw) for at in range(5000 if seed else 200)}
    index = wordkiln.train([*held.values()], "index", read=READ, text=AS_WRITTEN, params={"dim": 8})
    most = 0
    for step in range(60):
        named = {f"d{draw.randrange(len(held) + 50)}" for _ in range(draw.choice([1, 1, 4, 60]))}
        remove = sorted(id_ for id_ in sorted(named) if draw.random() < 0.4)
        written = [record(id_, next(texts), draw) for id_ in sorted(named - {*remove})]
        if written and step % 7 == 0:
            written[0]["text"] += " w5 w6." * 400
        index, most = index.update(written, remove), max(most, len(index._kind.segments.live))
        held = {id_: own for id_, own in held.items() if id_ not in named}
        held |= {own["id"]: own for own in written}
        if step % 20 == 19:
            assert_alike(index, held, [*zipf_texts(15, step, 6), '"w0 w1"', '"w5 w6." w9'])
            index = wordkiln.load(index.save(tmp_path / "saved"))
    assert most > 2
    for mode in ("hybrid", "dense"):
        assert {*ids(index.search("w0 w7", 10_000, mode=mode))} <= held.keys()


def test_hybrid_scores_do_not_depend_on_how_documents_lie_in_segments(records):
    base = wordkiln.train(records[:3000], "index", read={"id_field": "id"}, params={"dim": 16})
    at_once = base.update(records[3000:3300], ["d1", "d2"])
    for start, end in [(3000, 3250), (3250, 3295), (3295, 3300)]:
        base = base.update(records[start:end], ["d1", "d2"])
    assert len(base._kind.segments.live) > len(at_once._kind.segments.live)
    queries = [*zipf_texts(20, 3, 6), {"id": "d3299"}, {"vector": [1.0] * 16}]
    for own, other in zip(base.search_batch(queries), at_once.search_batch(queries), strict=True):
        assert ids(own) == ids(other)
        assert [hit.score for hit in own] == pytest.approx([hit.score for hit in other], 1e-4)


def test_new_words_are_found_at_once_and_removed_ones_are_not_suggested():
    texts = [f"note {at} on the weather in spring" for at in range(300)] + ["a marmalade recipe"]
    first = wordkiln.train(texts, "index")
    index = first.update([{"id": "new", "text": "Kubernetes on the 笔记本电脑"}], [300])
    for query in ("kubernetes", "kuberntes", "电脑", '"kubernetes on the"'):
        assert index.search(query)[0].id == "new"
    assert index.search("kuber", prefix=True)[0].matched == ["kubernetes"]
    assert (index.search("marmalade"), index.search("marmelade"), "marmalad" in index) == (
        [],
        [],
        False,
    )
    assert ids(first.search("marmelade")) == ["300"]


def test_exported_vectors_stay_valid(index, tmp_path):
    updated = index.update([{"id": "new", "text": "w3 w50 w51"}], ["d0"])
    before, after = (
        pq.read_table(model.export(tmp_path / name, "parquet")).to_pandas().set_index("id")
        for model, name in [(index, "a.parquet"), (updated, "b.parquet")]
    )
    assert [*after.index] == [*before.index[1:], "new"]
    vectors = [np.stack(table.iloc[:, -1]) for table in (before, after)]
    assert np.array_equal(vectors[0][1:], vectors[1][:-1])
    assert vectors[1][-1] == pytest.approx(index.embed(["w3 w50 w51"], normalize=True)[0], abs=1e-6)


def test_saving_writes_only_what_is_new(index, tmp_path):
    def inodes(folder):
        return {path.stat().st_ino: path.stat().st_size for path in folder.iterdir()}

    before = inodes(index.save(tmp_path / "a"))
    for source, name in [(index, "b"), (wordkiln.load(tmp_path / "a"), "a")]:
        updated = source.update([{"id": "d5", "text": "novel"}]).update(remove=["d6"])
        after = inodes(updated.save(tmp_path / name))
        assert sum(after[inode] for inode in after.keys() - before) < sum(before.values()) / 20
        assert ids(wordkiln.load(tmp_path / name).search("novel")) == ["d5"]
    assert ids(pickle.loads(pickle.dumps(updated)).search("novel")) == ["d5"]


@pytest.mark.filterwarnings("ignore:Exact search is quicker")
def test_an_approximate_index_takes_writes_and_keeps_its_clusters(records):
    index = wordkiln.train(records, "index", read={"id_field": "id"}, index="approximate")
    nearest = ids(index.search("w30 w31", 40, mode="dense"))
    index = index.update([{"id": "new", "text": "w30 w31"}], nearest[:30])
    assert ids(index.search("w30 w31", 11, mode="dense")) == ["new", *nearest[30:]]
    assert index._kind.segments.live[0].segment.is_clustered


def test_an_index_can_be_emptied_and_filled_again(tmp_path):
    index = wordkiln.train([{"text": "red hat", "n": 1}], "index", read={"keep_fields": ["n"]})
    empty = wordkiln.load(index.update(remove=[0]).save(tmp_path / "empty"))
    assert (len(empty), empty.search("hat"), empty.documents().data) == (0, [], [])
    assert (empty.facets(None, ["n"]), empty.duplicates().total) == ({"n": []}, 0)
    empty._kind.warm_up()
    assert ids(empty.update(["", "blue hat"]).search("hat")) == ["2"]


def test_records_are_read_as_the_build_read_them():
    first = wordkiln.train(
        [{"Key": 1, "title": "Hats", "body": "red"}], "index", read={"id_field": "key"}
    )
    table = pd.DataFrame(
        {"key": [1, 2, None], "question": ["Why?", "How?", ""], "answer": ["so"] * 3}
    )
    index = first.update(
        [*table.dropna().to_dict("records"), {"id": 3, "Title": "Caps", "text": "blue"}]
    )
    assert [(each.id, each.title, each.text) for each in index.documents().data] == [
        ("1", "Why?", "Why?\nso"),
        ("2", "How?", "How?\nso"),
        ("3", "Caps", "blue"),
    ]


def test_a_drawn_number_never_replaces_a_document():
    index = (
        words_index(["a"]).update([{"id": "1", "text": "b"}]).update(["c", {"id": 2, "text": "d"}])
    )
    assert {each.id: each.text for each in index.documents().data} == dict(
        zip("0132", "abcd", strict=True)
    )


def test_a_field_keeps_its_type_and_a_value_that_does_not_fit_is_named():
    records = [{"text": "a " * 600, "day": "2024-01-31", "n": None}]
    index = words_index(records, read={"keep_fields": ["day", "n"]})
    index = index.update([{"text": "a", "day": "17.03.2024", "n": "1,200.5"}])
    assert ids(index.search("a", filter={"day": {"gt": "2024-03-01"}, "n": {"gt": 999}})) == ["1"]
    with pytest.raises(InvalidInput, match="week 12"):
        index.update([{"text": "a", "day": "week 12"}]).search(
            "a", filter={"day": {"gt": "2024-03-01"}}
        )


def test_info_says_when_to_learn_again_and_a_job_does():
    index = wordkiln.train(zipf_texts(40, 1), "index").update(["cat dog"])
    assert "advice" not in index.info()["metrics"]
    index = index.update(["cat dog"] * 20)
    assert ("--base" in index.info()["metrics"]["advice"], index.search("cat", mode="dense")) == (
        True,
        [],
    )
    learned = wordkiln.train(algorithm="index", base=index)
    assert "advice" not in learned.info()["metrics"]
    assert learned.search("cat", mode="dense")[0].text == "cat dog"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"text": "no id"}, r"documents\[1\]: the record has no key 'id'"),
        ({"id": "b", "txt": "misspelt"}, r"documents\[1\]: the record has no key 'text'"),
        ({"id": "b", "text": None}, r"documents\[1\] has no text"),
        ({"id": "b", "text": {"a": 1}}, r"documents\[1\]"),
        ({"id": "", "text": "x"}, r"documents\[1\]"),
        ({"id": "b\x1f", "text": "x"}, r"documents\[1\]: the id .* control character"),
        ({"id": "a", "text": "again"}, r"documents\[1\]: the id 'a' is also in documents\[0\]"),
        ({"id": "gone", "text": "x"}, "also in remove"),
        ({"id": "b", "text": b"x"}, r"documents\[1\] cannot be stored"),
        (7, r"documents\[1\] is 7"),
    ],
)
def test_a_bad_record_refuses_its_batch_and_names_its_place(bad, cause):
    index = words_index([{"id": "gone", "text": "hat"}], read={"id_field": "id"})
    with pytest.raises(InvalidInput, match=cause):
        index.update([{"id": "a", "text": "fine"}, bad], ["gone"])


@pytest.mark.parametrize("given", [{"documents": {"id": "a", "text": "b"}}, {"remove": "ab"}])
def test_one_item_is_not_taken_for_a_list(given):
    with pytest.raises(InvalidInput, match="takes a list"):
        words_index(["hat"]).update(**given)


def test_a_hit_by_words_that_the_table_has_not_learned_is_relevant(records):
    index = wordkiln.train(records, "index", read={"id_field": "id"})
    [hit] = index.update([{"id": "new", "text": "a zebra crossing"}]).search("zebra")
    assert hit.relevance > 0.5
