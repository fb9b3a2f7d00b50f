import csv
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.app.console.steps import cells, choose, fits_a_phone, give_key, press, results, unlock
from tests.classify.tickets import as_csv, tickets
from tests.client.samples import MARKUP

RENAMED = {"login": MARKUP, "travel": "=travel"}


def table(size, **options):
    texts, labels = tickets(size, **options)
    return texts, [RENAMED.get(label, label) for label in labels]


TEST = table(80, seed=1, noise=0.3)


@pytest.fixture(scope="module", autouse=True)
def _models(serve):
    job = {
        "files": ["train.csv"],
        "uploads": {"test.csv": as_csv(*TEST)},
        "evaluation": {"labelled": ["test.csv"]},
    }
    serve("labelling", as_csv(*table(30, labels=("card", "refund", "login"))), "classifier", **job)
    serve("labelling", as_csv(*table(200, noise=0.2)), "classifier", **job)


@pytest.fixture
def classify(service):
    def answers(texts, **options):
        body = {"texts": texts, **options}
        return service.client.post("/v1/models/labelling/classify", json=body).json()["results"]

    return answers


def labelled(page):
    with page.expect_download() as download:
        press(page, "Label the rows")
    content = Path(download.value.path()).read_bytes()
    return list(csv.reader(content.decode().splitlines(keepends=True)))


def test_a_text_gets_its_probabilities_and_the_words_that_counted(page, classify):
    text = "Help, my Password is locked"
    [found] = classify([text], k=5)
    page.goto("/#/explore?ref=labelling")
    page.get_by_label("Text", exact=True).fill(text)
    page.keyboard.press("Control+Enter")
    expect(results(page, "Labels")).to_have_text(
        [f"{each['label']}{each['probability']:.1%}" for each in found]
    )
    assert found[0]["label"] == MARKUP
    expect(page.locator(".passage").first.locator("mark")).to_contain_text(["Password", "locked"])
    page.get_by_label("Text", exact=True).fill("Ж")
    press(page, "Classify")
    expect(page.get_by_role("heading", name="No label")).to_be_visible()


def test_a_file_comes_back_whole_with_labels_and_no_formula(page, classify):
    texts = [
        "=1+1 refund",
        " @money",
        "flight, abroad",
        'the "chip"\ncard',
        "Ж 卡",
        "",
        *TEST[0] * 13,
    ]
    page.goto("/#/explore?ref=labelling&view=file")
    choose(page, "new.csv", as_csv(texts, ["-5"] * len(texts), ("Message", "+probability")))
    give_key(page)
    header, *rows = labelled(page)

    assert header == ["Message", "'+probability", "predicted_label", "probability"]
    assert [row[:2] for row in rows] == [
        [f"'{text}" if at < 2 else text, "-5"] for at, text in enumerate(texts)
    ]
    best = [found[0]["label"] if found else "" for found in classify(texts)]
    assert [row[2] for row in rows] == [label.replace("=travel", "'=travel") for label in best]
    assert (rows[2][2], rows[4][2:]) == ("'=travel", ["", ""])

    choose(page, "bad.csv", "text,n\none,1\ntwo,2,3\n")
    expect(page.get_by_role("alert")).to_contain_text("line 3: the header has 2 columns")


def test_the_report_agrees_with_the_answers_to_each_row(page, classify):
    texts, truth = TEST
    best = [found[0] for found in classify(texts)]
    pairs = Counter(zip(truth, (each["label"] for each in best), strict=True))
    page.goto("/#/explore?ref=labelling&view=report")
    page.get_by_label("Measured on").press("ArrowDown")
    expect(page.locator("main .card .facts").first).to_contain_text("Rows80")
    expect(page.get_by_label("Measured on")).to_be_focused()
    names = page.locator(".matrix .word").all_text_contents()
    assert sorted(names) == sorted(set(truth))
    assert [row[1:] for row in cells(page.locator(".matrix"))] == [
        [str(pairs[label, other] or "") for other in names] for label in names
    ]

    for _ in range(14):
        page.get_by_role("slider").press("ArrowRight")
    kept = [x["label"] == y for x, y in zip(best, truth, strict=True) if x["probability"] >= 0.7]
    assert 0 < len(kept) < len(texts)
    threshold, coverage, accuracy = page.locator(".halves dd").all_text_contents()
    assert threshold == "0.70"
    assert float(coverage[:-1]) == pytest.approx(100 * len(kept) / len(texts), abs=0.06)
    assert float(accuracy[:-1]) == pytest.approx(100 * sum(kept) / len(kept), abs=0.06)

    press(page, "Mislabelled", "link")
    expect(page.get_by_text("Training rows are shown only with the admin key")).to_be_visible()
    unlock(page)
    page.get_by_label("Measured on").select_option("test.csv")
    expect(results(page, "Rows")).to_have_count(sum(n for (a, b), n in pairs.items() if a != b))
    page.goto("/#/explore?ref=labelling&view=report&on=test.csv")
    page.get_by_role("slider").fill("14")
    press(page, "Label a file with this threshold", "link")
    choose(page, "lines.txt", "\n".join(texts))
    assert sum(bool(label) for _, label, _ in labelled(page)[1:]) == len(kept)


def test_versions_are_compared_by_label(page):
    page.goto("/#/versions?model=labelling")
    unlock(page)
    moved = page.get_by_role("region", name="What moved")
    expect(moved).to_contain_text("Labels added=travel")
    expect(moved).to_contain_text("by their F1 on test.csv")
    assert cells(page.get_by_role("region", name="Rose most"))[0][:2] == ["=travel", "0.00"]


def test_every_screen_fits_a_phone_in_the_dark(page):
    fits_a_phone(page, "/#/explore?ref=labelling&view=mislabelled", "button.small")
    unlock(page)
    views = {"classify": "mark", "report": ".matrix", "mislabelled": ".hits", "file": ".drop"}
    views["label"] = ".drop"
    for view, last in views.items():
        fits_a_phone(page, f"/#/explore?ref=labelling&view={view}&text=password", last)
    fits_a_phone(page, "/#/versions?model=labelling", ".numbers")
