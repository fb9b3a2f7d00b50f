import json
import re

import pytest
from playwright.sync_api import expect

from tests.app.console.steps import cells, fits_a_phone, press, results, setting, unlock
from tests.client.samples import MARKUP

RECORDS = [
    ("pin", "Resetting the PIN of a card, not of a cardigan", "cards", 9),
    ("lost", "Report lost cards at once", "cards", 10),
    ("copy", "Report lost cards at once!", "archive", 11),
    ("hours", "Our branches open at nine", "branches", 12),
    ("zh", "银行卡丢了，请先用app挂失", "cards", 13),
    (f"{MARKUP}&id=1", f"{MARKUP} card <mark>", MARKUP, 14),
    ("long", "Some filler. " * 60 + "The vault is downstairs.", "branches", 15),
]
QUERIES = '{"_id": "q1", "text": "lost card"}\n{"_id": "q2", "text": "branches"}\n'
QRELS = "q1\tlost\t1\nq2\thours\t1\n"


def lines(records):
    names = ("id", "text", "topic", "year")
    return "\n".join(json.dumps(dict(zip(names, record, strict=True))) for record in records)


@pytest.fixture(scope="module", autouse=True)
def _models(serve):
    job = {"files": ["faq.jsonl"], "read": {"id_field": "id", "keep_fields": ["topic", "year"]}}
    worse = [(id_, text.replace("branches", "offices"), *rest) for id_, text, *rest in RECORDS]
    serve("searched", lines(worse), "index", params={"vectors": None}, **job)
    job["evaluation"] = {"retrieval": {"queries": "queries.jsonl", "qrels": "qrels.tsv"}}
    uploads = {"queries.jsonl": QUERIES, "qrels.tsv": QRELS}
    serve("searched", lines(RECORDS), "index", uploads=uploads, params={"dim": 16}, **job)


@pytest.fixture
def found(service):
    def ids(query, **options):
        reply = service.client.post(
            "/v1/models/searched/search", json={"queries": [query], **options}
        )
        return [hit["id"] for hit in reply.json()["results"][0]]

    return ids


def ids_in(page, name="Results"):
    return results(page, name).locator("strong")


def test_matched_words_are_marked_and_markup_stays_text(page):
    page.goto("/#/explore?ref=searched&mode=bm25")
    for query, marks in {
        "reset": ["Resetting"],
        "挂失 app": ["app", "挂失"],
        "vault": ["vault"],
        "PIN cards": ["PIN", "card"],
    }.items():
        page.get_by_label("Query").fill(query)
        page.keyboard.press("Enter")
        expect(results(page).first.locator("mark")).to_have_text(marks)
    hit = results(page).filter(has_text=f"{MARKUP} card <mark>")
    expect(hit.locator("mark")).to_have_text(["card"])
    expect(page.locator("main script")).to_have_count(0)
    hit.get_by_role("link", name="More like this").press("Enter")
    expect(page.locator(".source")).to_contain_text(f"More like {MARKUP}&id=1")


def test_a_search_is_filtered_followed_and_seen_in_every_mode(page, found):
    page.goto("/#/explore?ref=searched&q=card&mode=bm25")
    page.get_by_text("Filters").press("Enter")
    page.get_by_label("How to compare year").select_option("between")
    page.get_by_label("year", exact=True).fill("9, 10")
    page.keyboard.press("Enter")
    expect(ids_in(page)).to_have_text(["lost", "pin"])
    page.get_by_label("year", exact=True).fill("")
    page.keyboard.press("Enter")
    press(page, "topic archive", "link")
    expect(ids_in(page)).to_have_text(["copy"])

    page.goto("/#/explore?ref=searched&q=lost card")
    press(page, "More like this: lost", "link")
    expect(ids_in(page)).to_have_text(found({"id": "lost"}))
    press(page, "Side by side", "link")
    for title, mode in {"BM25": "bm25", "Vectors": "dense", "Hybrid": "hybrid"}.items():
        expect(ids_in(page, title)).to_have_text(found({"id": "lost"}, mode=mode))
    press(page, "Duplicates", "link")
    expect(ids_in(page, "Group")).to_have_text(["lost", "copy"])


def test_a_version_is_scored_in_the_browser_and_then_compared_by_query(page):
    page.goto("/#/versions?model=searched")
    unlock(page)
    press(page, "Score searched@1", "link")
    for field, name, content in (("queries", "q.jsonl", QUERIES), ("qrels", "r.tsv", QRELS)):
        file = {"name": f"console-{name}", "mimeType": "text/plain", "buffer": content.encode()}
        setting(page, f"retrieval.{field}").set_input_files(file)
    press(page, "Score it")
    press(page, "See its scores", "link")
    expect(results(page, "Weakest queries").first).to_have_text("branches0.000")

    press(page, "Versions", "link")
    rose = page.get_by_role("region", name="Rose most")
    expect(rose).to_be_visible()
    assert cells(rose)[0] == ["branches", "0.00", "1.00", "+1.00"]
    rose.get_by_role("link", name="branches").press("Enter")
    expect(results(page).first).to_have_text(re.compile("^hours"))


def test_every_screen_fits_a_phone_in_the_dark(page):
    fits_a_phone(page, "/#/versions?model=searched", ".lineage")
    unlock(page)
    views = {"search": ".hits", "modes": ".modes", "duplicates": ".twins", "documents": ".hits"}
    for view, last in {**views, "scores": ".bars"}.items():
        fits_a_phone(page, f"/#/explore?ref=searched&view={view}&q=card&is.year=14", last)
