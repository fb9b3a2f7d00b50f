"""An index with a pretrained encoder: its scores, its parts, its updates and its service."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

import wordkiln
from tests.encoders.pretrained import tiny
from tests.harness.admin import ADMIN_KEY
from tests.library.test_pushing import corruptions
from tests.search.samples import ids
from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.errors import InvalidInput, TrainingWarning
from wordkiln.jobs.checks import check_arrays
from wordkiln.search import ranking
from wordkiln.search.engine import Plan
from wordkiln.search.model import Index
from wordkiln.search.writing.parts import split_to_fit

NOUNS = ["card", "bank", "refund", "guitar", "piano", "river", "forest"]
READ = {"id_field": "id", "keep_fields": ["shelf"]}


def sentences(count, seed):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(NOUNS, random.integers(3, 9))) + "." for _ in range(count)]


SHORT = list(dict.fromkeys(sentences(40, 0)))
LONG = " ".join(sentences(110, 1)) + " zebra piano."
RECORDS = [{"id": f"d{at}", "text": text, "shelf": at % 4} for at, text in enumerate(SHORT)]
RECORDS.append({"id": "long", "text": LONG, "shelf": 0})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    prompts = {"prompts": {"query": "query: ", "document": "passage: "}}
    changes = {"config_sentence_transformers.json": prompts}
    return tiny.write(tmp_path_factory.mktemp("tiny"), changes)


@pytest.fixture(scope="module")
def encoder(folder):
    return wordkiln.encoder(folder)


@pytest.fixture(scope="module")
def build(encoder):
    def built(records=RECORDS, params=None, **job):
        params = {"encoder": encoder, "dim": 8, "threads": 1} | (params or {})
        return wordkiln.train(records, "index", read=READ, params=params, **job)

    return built


@pytest.fixture(scope="module")
def both(build):
    return build()


@pytest.fixture
def every_hit(monkeypatch):
    """Keep the hits that are not near, since the tiny encoder's nearness means nothing."""
    monkeypatch.setattr("wordkiln.search.engine.NEAR", -np.inf)


@pytest.fixture
def encoded(monkeypatch):
    """The texts of each call to the encoder, by their input type."""
    calls, encode = {"query": [], "document": []}, Encoder.encode

    def recording(self, texts, input_type=None, threads=None):
        calls[input_type].append(list(texts))
        return encode(self, texts, input_type, threads)

    monkeypatch.setattr(Encoder, "encode", recording)
    return calls


def vectors(model, texts, input_type):
    return model.embed(texts, input_type=input_type, normalize=True)


def scores(hits):
    return {hit.id: hit.score for hit in hits}


def engine(model):
    return Index(model._version).engine


def test_dense_search_is_the_encoders_cosine_with_each_side_prompted(both, encoder):
    query = vectors(encoder, ["bank refund"], "query")
    cosines = vectors(encoder, SHORT, "document") @ query[0]
    found = scores(both.search("bank refund", 100, mode="dense"))
    assert [found[f"d{at}"] for at in range(len(SHORT))] == pytest.approx(cosines, abs=1e-5)
    np.testing.assert_allclose(both.embed(["bank refund"], normalize=True), query, atol=1e-6)
    for mode in ("dense", "hybrid"):
        by_vector = both.search(query[0], 5, mode=mode)
        assert scores(by_vector) == pytest.approx(dict([*found.items()][:5]), abs=1e-5)


def test_rare_words_overrule_the_encoder_only_if_the_index_has_every_word(
    build, every_hit, monkeypatch
):
    texts = [*sentences(200, 2), "guitar river zebra."]
    model = build([{"id": f"d{at}", "text": text, "shelf": 0} for at, text in enumerate(texts)])
    score = ranking.Blender.score

    def last_is_worst(self, *signals_and_rows):
        scored = score(self, *signals_and_rows)
        scored.scores[signals_and_rows[-1] == 200] -= 100
        return scored

    monkeypatch.setattr(ranking.Blender, "score", last_is_worst)
    assert ids(model.search("zebra card", 1)) == ["d200"]
    assert ids(model.search("zebra card xylophone", 1)) != ["d200"]


def test_only_the_end_of_an_encoders_ranking_is_left_out(build, monkeypatch):
    model = build(params={"vectors": None})
    monkeypatch.setattr(ranking, "WEIGHT", 0)
    monkeypatch.setattr("wordkiln.search.engine.NEAR", -np.inf)
    whole = model.search("guitar", 100)
    last_match = max(at for at, hit in enumerate(whole) if "guitar" in hit.text)
    assert any("guitar" not in hit.text for hit in whole[:last_match])
    monkeypatch.setattr("wordkiln.search.engine.NEAR", np.inf)
    assert model.search("guitar", 100) == whole[: last_match + 1]


def test_the_hybrid_score_follows_its_formula(build, encoder, every_hit):
    """With one word a query, `close` is that word's idf, and there are no pairs."""
    model = build(RECORDS[:-1])
    plain = build(RECORDS[:-1], {"encoder": None})
    names = [record["id"] for record in RECORDS[:-1]]
    found = scores(model.search("guitar", 100, mode="bm25"))
    bm25 = np.array([found.get(name, 0) for name in names])
    idf = np.log(1 + (len(names) - len(found) + 0.5) / (len(found) + 0.5))
    words = (bm25 + 0.3 * idf * (bm25 > 0)) / bm25.max()
    documents, learned = vectors(encoder, SHORT, "document"), vectors(plain, SHORT, None)
    cosines = documents @ vectors(encoder, ["guitar"], "query")[0]
    deviation = max(cosines.std(), ranking.MIN_DEVIATION)
    weight = 0.28 * bm25.max() * (model.info()["metrics"]["tokens"] / 1e5) ** 0.25
    own = words + learned @ vectors(plain, ["guitar"], None)[0]
    first = ((cosines - cosines.mean()) / deviation + weight * own) / (1 + weight)
    shares = np.exp(first / 0.1) / np.exp(first / 0.1).sum()
    similarities = 0.2 * documents @ documents.T / deviation + weight * learned @ learned.T
    expected = first + similarities @ shares / (1 + weight)
    found = scores(model.search("guitar", 100))
    assert [found[name] for name in names] == pytest.approx(expected, abs=1e-3)


def test_words_decide_where_the_encoder_knows_none_of_the_query(both):
    [hit, *_] = both.search("zebra")
    assert (hit.id, hit.matched) == ("long", ["zebra"])
    assert hit.text.endswith("zebra piano.")
    assert both.search_batch(["okapi", "", " "]) == [[], [], []]
    assert both.search("zebra", mode="dense") == []


def test_parts_fit_the_encoder_and_lose_no_character(both, encoder):
    runtime = engine(both).models.pretrained.encoder
    texts = [LONG, "card", "." * 300, "card " * 100]
    for text, parts in zip(texts, split_to_fit(runtime, texts, [""] * len(texts)), strict=True):
        assert "".join(parts).replace(" ", "") == text.replace(" ", "")
        assert not runtime.plan(parts, "document").truncated.any()

    passages = engine(both).segments.stores[0].passages[-2:].tolist()
    last = engine(both).segments.stores[0].texts([passages[1] - 1], [passages[1]])[0]
    part = split_to_fit(runtime, [last.strip()], [""])[0][-1]
    [hit] = both.search(vectors(encoder, [part], "document")[0], 1)
    assert passages[1] - passages[0] > 1
    assert (hit.id, hit.text, hit.score) == ("long", last, pytest.approx(1, abs=1e-5))


@pytest.mark.parametrize("vectors", ["learn", None])
@pytest.mark.parametrize("storage", ["float32", "int8"])
def test_every_query_form_obeys_filters_and_k(build, vectors, storage, every_hit):
    model = build(params={"vectors": vectors}, storage=storage)
    queries = ["bank card", {"id": "d1"}, {"vector": [1.0] * tiny.WIDTH}]
    passing = {record["id"] for record in RECORDS if record["shelf"] == 1}
    for mode in ("hybrid", "dense"):
        found = model.search_batch(queries, 1000, mode=mode, filter={"shelf": 1})
        assert [set(ids(hits)) for hits in found] == [passing, passing - {"d1"}, passing]
        longer = model.search_batch(queries, 30, mode=mode)
        assert [model.search(query, 3, mode=mode) for query in queries] == [h[:3] for h in longer]


def test_one_document_or_an_empty_one_gets_a_finite_score(build):
    with pytest.warns(TrainingWarning, match="is empty"):
        model = build([RECORDS[0], {"id": "empty", "text": " ", "shelf": 0}])
    [hit] = model.search("guitar bank")
    assert hit.id == "d0"
    assert np.isfinite(hit.score)
    assert model.search({"id": "empty"}) == model.search({"id": "d0"}) == []


def test_waiting_searches_are_encoded_in_one_batch(both, encoded):
    plans = [
        Plan(["bank"], 3, "hybrid"),
        Plan(["card"], 2, "bm25"),
        Plan([1, "river"], 5, "dense"),
        Plan(["piano"], 3, "hybrid"),
    ]
    together = engine(both).search(plans)()
    assert encoded["query"][0] == ["bank", "piano", "river"]
    assert together == [engine(both).run(plan) for plan in plans]


def test_an_export_is_in_the_encoders_space(both, encoder, tmp_path):
    both.export(tmp_path / "all.parquet", "parquet")
    rows = pq.read_table(tmp_path / "all.parquet").to_pydict()
    exported = np.array([*rows.values()][-1])
    np.testing.assert_allclose(exported[:-1], vectors(encoder, SHORT, "document"), atol=1e-5)


@pytest.mark.parametrize("job", [{}, {"storage": "int8"}, {"params": {"store_text": False}}])
def test_an_update_encodes_only_new_text_and_answers_as_a_fresh_build(build, encoded, job):
    base = build(**job)
    new = [
        {"id": "moved", "text": SHORT[0], "shelf": 1},
        {"id": "long", "text": LONG.replace("zebra", "bank"), "shelf": 1},
        {"id": "d2", "text": "the river", "shelf": 1},
        {"id": "twin", "text": "the river", "shelf": 1},
    ]
    encoded["document"].clear()
    updated = wordkiln.train(new, "index", base=base, params={"remove": ["d0"], "threads": 1})
    texts = [text for call in encoded["document"] for text in call]
    assert updated.info()["metrics"]["encoded"] == 2
    assert texts.count("the river") == 1
    assert sum(map(len, texts)) < len(LONG) / 2

    fresh = build([RECORDS[1], *RECORDS[3:-1], *new], **job)
    relearned = wordkiln.train(None, "index", base=updated, params={"threads": 1})
    for query in ("bank refund", {"id": "moved"}):
        for model, mode in [(updated, "dense"), (relearned, "hybrid")]:
            expected = scores(fresh.search(query, 50, mode=mode))
            assert scores(model.search(query, 50, mode=mode)) == pytest.approx(expected, abs=1e-4)
    encoded["document"].clear()
    assert (
        len(wordkiln.train(None, "index", base=updated, params={"remove": ["d1"]}))
        == len(fresh) - 1
    )
    assert not encoded["document"]


def test_an_encoder_can_be_added_changed_and_dropped(build, both, folder, encoder):
    plain, exact = build(params={"encoder": None}), wordkiln.encoder(folder, precision="float32")

    def update(base, source):
        return wordkiln.train(None, "index", base=base, params={"encoder": source, "threads": 1})

    assert update(plain, encoder).search("bank card") == both.search("bank card")
    assert update(both, None).search("bank card") == plain.search("bank card")
    assert update(both, exact).info()["metrics"]["encoded"] == both.info()["metrics"]["passages"]
    for source in (None, encoder):
        with pytest.raises(InvalidInput, match="stores no text for another encoder"):
            update(build(params={"encoder": source, "store_text": False}), exact)


def test_only_an_encoder_has_work_for_a_cluster():
    with pytest.raises(InvalidInput, match=r"set params\.encoder"):
        wordkiln.train(["a card"], "index", engine="ray")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_pushed_index_has_its_parts_checked(build):
    with pytest.warns(TrainingWarning, match="Exact search is quicker"):
        model = build(params={"vectors": None}, index="approximate")
    version = model._version
    assert "part_cluster_rows" in version.arrays
    assert len(model.search("bank", 5)) == 5
    check_arrays(version)
    for name in (name for name in version.arrays if name.startswith("part_")):
        for wrong in corruptions(version.arrays[name]):
            with pytest.raises(InvalidInput):
                check_arrays(replace(version, arrays={**version.arrays, name: wrong}))
    for prefix in ("part_", "encoder_"):
        arrays = {name: a for name, a in version.arrays.items() if not name.startswith(prefix)}
        with pytest.raises(InvalidInput):
            check_arrays(replace(version, arrays=arrays))


def test_a_server_answers_as_the_library_does(service, both):
    with wordkiln.Client(service.url, ADMIN_KEY) as client:
        remote = client.model(client.push("encoded", both).ref)
        queries = [*SHORT[:20], {"id": "d3"}]
        with ThreadPoolExecutor(8) as threads:
            assert [*threads.map(remote.search, queries)] == both.search_batch(queries)
        assert (remote.embed(["bank"]) == both.embed(["bank"])).all()
        new = [{"id": "new", "text": "the river", "shelf": 1}]
        client.train("encoded", texts=new, algorithm="index", base="encoded")
        assert client.model("encoded").info()["metrics"]["encoded"] == 1
