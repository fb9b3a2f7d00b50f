"""Indexing a folder of documents, and citing its passages."""

import json

import pyarrow.parquet as pq
import pytest

import wordkiln
from tests.encoders.pretrained import tiny
from tests.harness import documents as made
from tests.harness.admin import ADMIN_KEY
from tests.search.samples import ids
from wordkiln.encoders.pretrained.encoder import Encoder
from wordkiln.errors import InvalidInput

pytestmark = pytest.mark.filterwarnings("ignore::wordkiln.errors.TrainingWarning")

FILLER = "Some more words about nothing much. " * 70
FOLDER = {
    "en/cards.md": (
        "---\ntitle: Card guide\ntags: [cards]\n---\n# Cards\n\nCafé 退货 first.\n\n## Loss\n\n"
        f"Freeze a stolen card.\n\n## Fees\n\n{FILLER}\n\nA stolen card costs nothing."
    ),
    "manual.pdf": made.pdf(["Welcome."], [(1, "Valves"), "Tighten the gasket."], title="Manual"),
    "notes.txt": "Opening hours\nWe open at nine.",
    "faq.xlsx": made.workbook(
        a=[["Question", "Answer"], ["Parking?", "Yes"], ["Dogs?", "Leashed"]]
    ),
    "prices.xlsx": made.workbook(Fruit=[["Item", "Price"], ["Quince", 3]]),
    "package.json": '{"name": "site"}',
    "logo.png": b"\x89PNG\0",
}
IDS = ["en/cards.md", "faq.xlsx#2", "faq.xlsx#3", "manual.pdf", "notes.txt", "prices.xlsx"]


def built(files, **job):
    return wordkiln.train(algorithm="index", files=files, **job)


def listed(index):
    return sorted(document.id for document in index.documents().data)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return made.write_folder(tmp_path_factory.mktemp("help"), FOLDER)


@pytest.fixture(scope="module")
def cited(folder):
    return built(folder, params={"threads": 1})


def test_each_file_is_a_document_and_so_is_each_row_of_a_table_that_has_a_text(cited):
    assert listed(cited) == IDS
    metrics = cited.info()["metrics"]
    assert metrics["skipped"] == {"png": 1, "json": 1}
    assert metrics["fields"] == ["question", "answer"]
    assert cited.search("leashed")[0][:3:2] == ("faq.xlsx#3", "Dogs?\nLeashed")
    assert cited.search("quince")[0].section == ["Fruit"]
    assert ids(cited.search("card", filter={"tags": "cards"})) == ["en/cards.md"]


@pytest.mark.parametrize(
    ("query", "citation"),
    [
        ("freeze", ("Card guide", ["Cards", "Loss"], None)),
        ("gasket", ("Manual", ["Valves"], 2)),
        ("nine", (None, [], None)),
    ],
)
def test_a_hit_has_its_title_section_page_and_place(cited, query, citation):
    hit = cited.search(query)[0]
    assert (hit.title, hit.section, hit.page) == citation
    [document] = cited.documents([hit.id]).data
    assert document.text[hit.start : hit.end] == hit.text
    assert document.title == hit.title


@pytest.mark.parametrize("mode", ["hybrid", "bm25", "dense"])
def test_a_document_gives_up_to_as_many_passages_as_are_asked_for(cited, mode):
    best = cited.search("stolen", mode=mode)
    hits = cited.search("stolen", mode=mode, passages=2)
    assert hits[0] == best[0]
    assert ids(best).count("en/cards.md") == 1
    own = [hit for hit in hits if hit.id == "en/cards.md"]
    assert len({hit.start for hit in own}) == len(own) == 2
    assert mode == "dense" or all("stolen" in hit.text for hit in own)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert cited.search("stolen", 1, mode=mode, passages=9) == best[:1]
    assert "en/cards.md" not in ids(cited.search({"id": "en/cards.md"}, mode=mode, passages=9))


@pytest.mark.parametrize("store_text", [True, False])
def test_a_long_plain_text_has_offsets_in_characters(store_text):
    text = "退货说明。" * 400 + "needle " + FILLER
    index = wordkiln.train([text, "short"], "index", params={"store_text": store_text})
    [hit] = index.search("needle", mode="bm25")
    assert 0 < hit.start <= text.index("needle") < hit.end < len(text)
    assert index.search("short")[0][8:10] == (0, 5)


@pytest.mark.parametrize("marked", ["---\ntitle: Refunds\n---\nother", "a\n\n## Refunds\n\nother"])
def test_a_word_counts_for_more_in_a_title_or_a_heading(tmp_path, marked):
    index = built(made.write_folder(tmp_path, {"a.md": "refunds other", "b.md": marked}))
    assert ids(index.search("refunds", mode="bm25")) == ["b.md", "a.md"]


def test_a_records_title_question_and_answer_are_searched_unless_a_field_is_named():
    records = [{"Title": "Loss", "text": "Freeze it"}, {"question": "Dogs?", "answer": "Leashed"}]
    index = wordkiln.train(records, "index")
    hits = [index.search(word)[0] for word in ("loss", "freeze", "dogs", "leashed")]
    assert [(hit.title, hit.text) for hit in hits[:2]] == [("Loss", "Freeze it")] * 2
    assert ids(hits[2:]) == ["1", "1"]
    assert index.info()["metrics"]["fields"] == ["title", "question", "text", "answer"]
    assert not wordkiln.train(records[:1], "index", read={"field": "text"}).search("loss")


def test_the_encoder_reads_each_part_of_a_passage_after_its_headings(folder, tmp_path, monkeypatch):
    read, plan = [], Encoder.plan
    monkeypatch.setattr(Encoder, "plan", lambda *args: read.extend(args[1]) or plan(*args))
    index = built(folder / "manual.pdf", params={"encoder": tiny.write(tmp_path / "tiny")})
    assert any(text.startswith("Manual\nValves\n") and "Tighten" in text for text in read)
    assert index.search("gasket", passages=2)[0].page == 2


def test_citations_survive_saving_updating_and_exporting(cited, tmp_path):
    made.write_folder(tmp_path, {"new.txt": "new"})
    updated = built(tmp_path / "new.txt", base=wordkiln.load(cited.save(tmp_path / "saved")))
    assert updated.search("gasket")[0][5:10] == cited.search("gasket")[0][5:10]
    rows = pq.read_table(cited.export(tmp_path / "rows.parquet")).to_pylist()
    [row] = (row for row in rows if row["title"] == "Manual")
    last = json.loads(row["passages"])[-1]
    assert (last["section"], last["page"]) == (["Valves"], 2)
    assert row["text"][last["start"] : last["end"]] == "Valves\n\nTighten the gasket."


SITE = {"help/en/cors.md": "old", "help/cors.md": "top", "help/faq.csv": "text\na\nb\n"}


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["help/en"], ["cors.md"]),
        (["deep"], ["only/a.md"]),
        (["deep", "help/en"], ["cors.md", "only/a.md"]),
        (["deep/**/*.md"], ["only/a.md"]),
        (["help/en/cors.md"], ["help/en/cors.md"]),
        (["help/en/cors.md", "help/cors.md"], ["help/cors.md", "help/en/cors.md"]),
        (["help/en", "other"], ["help/en/cors.md", "other/cors.md"]),
    ],
)
def test_a_files_id_follows_from_how_it_was_named(tmp_path, monkeypatch, sources, expected):
    monkeypatch.chdir(
        made.write_folder(tmp_path, SITE | {"deep/only/a.md": "x", "other/cors.md": "y"})
    )
    assert listed(built(sources)) == expected


@pytest.mark.parametrize("remote", [False, True])
def test_an_update_names_files_as_its_base_did(tmp_path, request, remote):
    folder, changes = made.write_folder(tmp_path, SITE) / "help", {"help/en/cors.md": "new"}
    changes |= {"help/de/cors.md": "neu", "help/faq.csv": "text\nc\n"}

    def build(files, **job):
        if not remote:
            return built(files, **job)
        with wordkiln.Client(request.getfixturevalue("service").url, ADMIN_KEY) as client:
            client.train("cited", files, "index", **dict.fromkeys(job, "cited"))
            return client.pull("cited", tmp_path / "pulled")

    index = build(folder)
    made.write_folder(tmp_path, changes)
    index = build([tmp_path / name for name in changes], base=index)
    assert {document.id: document.text for document in index.documents().data} == {
        "cors.md": "top",
        "en/cors.md": "new",
        "de/cors.md": "neu",
        "faq.csv#2": "c",
    }


def test_an_update_refuses_two_files_that_would_take_one_id(tmp_path):
    made.write_folder(tmp_path, {"a/x.md": "one", "b/x.md": "two"})
    with pytest.raises(InvalidInput, match=r"would both have the id 'x\.md'"):
        built([tmp_path / "a", tmp_path / "b"], base=built(tmp_path / "a"))


def test_removing_a_table_removes_its_rows(cited):
    left = listed(built(None, base=cited, params={"remove": ["faq.xlsx"]}))
    assert left == [id_ for id_ in IDS if "#" not in id_]


def test_the_command_builds_what_the_library_does_and_shows_citations(cli, folder):
    assert "It searches the fields: question, answer." in cli("index", "folder", folder).out
    assert sorted(each["id"] for each in cli("documents", "folder", "--json").json["data"]) == IDS
    assert "Manual > Valves, page 2, characters 10-37" in cli("search", "folder", "gasket").out
    assert cli("search", "folder", "stolen", "--passages", 2).out.count("Card guide > Cards") == 2
