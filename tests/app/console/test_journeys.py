"""Whole jobs with only a browser: a folder to a search, and a workbook to a classifier."""

import io
import re

import openpyxl
from playwright.sync_api import expect

from tests.app.console.steps import choose, fits_a_phone, go, open_form, press, results, setting
from tests.classify.tickets import CUES, as_csv, tickets

PAGE = "---\narea: {}\n---\n# {}\n\nAn overview.\n\n## Details\n\n{}\n"
PAGES = {
    "pin.md": PAGE.format("Cards, debit", "Your PIN", "Resetting it takes a minute."),
    "lost.md": PAGE.format("Cards, debit", "Lost cards", "Freeze it in a minute."),
    "hours.md": PAGE.format("Branches", "Opening hours", "We open at nine, to the minute."),
}


def start(page):
    setting(page, "params.encoder").uncheck()
    press(page, "Start training")


def test_a_folder_becomes_a_search_whose_documents_can_be_changed(page, tmp_path):
    (folder := tmp_path / "journey-help").mkdir()
    for name, text in PAGES.items():
        (folder / name).write_text(text)
    open_form(page, "search")
    if page.context.browser.browser_type.name == "chromium":
        page.locator("[webkitdirectory]").set_input_files(folder)
    else:  # Firefox's driver cannot choose a folder.
        page.locator(".drop input").first.set_input_files([*folder.iterdir()])
        page.get_by_label("Model name").fill(folder.name)
    expect(page.get_by_text(re.compile("may take .* longer"))).to_be_visible()
    start(page)
    press(page, "Explore journey-help@1", "link")

    page.get_by_label("Query").press_sequentially("minu")
    expect(results(page)).to_have_count(3)
    page.get_by_role("group", name="Values of area").get_by_role("link").first.press("Enter")
    expect(results(page)).to_have_count(2)
    page.get_by_label("Query").fill("")
    expect(results(page, "Documents")).to_have_count(2)
    page.get_by_label("Query").fill("resetting")
    expect(results(page).first).to_contain_text(re.compile("Your PIN.*Details"))
    press(page, "Your PIN", "link")
    expect(page.locator("main")).to_contain_text("An overview.")
    expect(page.locator(".cited")).to_contain_text("Resetting it")

    press(page, "Edit")
    page.get_by_label("Text").fill("Ask a zebra.")
    press(page, "Save")
    expect(page.locator(".passage")).to_have_text("Ask a zebra.")
    expect(page.locator(".chips")).to_have_text("id pin.mdarea Cards, debit")
    press(page, "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(results(page, "Documents")).to_have_count(2)
    press(page, "Add a document", "link")
    page.get_by_label("Id", exact=True).fill("new")
    page.get_by_label("Text").fill("笔记本电脑")
    press(page, "Save")
    expect(page.locator(".passage")).to_have_text("笔记本电脑")
    fits_a_phone(page, "/#/explore?ref=journey-help&q=电脑", "mark")
    fits_a_phone(page, "/#/explore?ref=journey-help&view=document&id=new", ".passage")


def test_a_workbook_becomes_topics_and_then_a_classifier(page, service):
    texts, truth = tickets(300)
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Export"], ["Ticket", "Message"], *enumerate(texts)]:
        book.active.append(row)
    book.save(file)
    open_form(page, "topics")
    choose(page, "journey.xlsx", file.getvalue())
    expect(page.get_by_role("region", name="The first rows")).to_contain_text(texts[0])
    start(page)
    press(page, "Explore journey@1", "link")

    expect(results(page, "Topics")).to_have_count(4)
    dot = page.locator(".topic-map circle").first
    before = dot.get_attribute("cx")
    page.get_by_role("application").press("+")
    expect(dot).not_to_have_attribute("cx", before)
    for cue in ("refund", "plastic"):
        topic = results(page, "Topics").filter(has=page.locator(".chip", has_text=cue))
        topic.locator("input").fill("money")
    press(page, "Save the names")
    expect(results(page, "Topics")).to_have_count(3)
    fits_a_phone(page, page.url, ".topic-map circle")

    go(page, "/#/explore?ref=journey@2&view=label")
    choose(page, "journey.xlsx", file.getvalue())
    press(page, "Suggest rows")
    card = page.get_by_role("form", name="Row to label")
    for done in range(24):
        expect(card).to_contain_text(f"{50 - done} rows to go")
        if done == 12:
            page.reload()
        expect(card).to_be_focused()
        page.keyboard.press("/")
        page.keyboard.type(truth[texts.index(card.locator(".passage").inner_text())])
        page.keyboard.press("Enter")
    for key, left in ("1", 25), ("u", 26), ("s", 25):
        expect(card).to_be_focused()
        page.keyboard.press(key)
        expect(card).to_contain_text(f"{left} rows to go")
    expect(page.get_by_text("24 new labels to learn")).to_be_visible()
    press(page, "Train again")
    expect(page.get_by_text("journey@3 has learned them")).to_be_visible()
    expect(page.get_by_text("0 new labels to learn")).to_be_visible()
    labels = service.client.get("/v1/models/journey/labels").json()["data"]
    assert {*CUES} <= {label["label"] for label in labels}


def test_a_disputed_row_is_corrected_in_place_and_the_same_file_makes_the_next_version(page):
    texts, labels = tickets(120)
    texts[4], labels[4] = texts[4] + "\n" + " and my card" * 30, "travel"
    open_form(page, "classify")
    choose(page, "journey-rows.csv", as_csv(texts, labels))
    start(page)
    press(page, "Explore journey-rows@1", "link")
    press(page, "Mislabelled", "link")
    expect(results(page, "Rows")).to_have_text([re.compile("row 6")])
    press(page, "Correct")
    page.reload()
    expect(page.get_by_text("Corrected to card")).to_be_visible()
    press(page, "Train again")
    press(page, "Go on with journey-rows@2", "link")
    expect(page.get_by_role("heading", name="Label", exact=True)).to_be_visible()
    press(page, "Mislabelled", "link")
    expect(page.get_by_role("heading", name="No row is in doubt")).to_be_visible()

    go(page, "/#/train")
    page.locator("[name=goal][value=classify]").check()
    choose(page, "journey-rows.csv", as_csv(texts, labels))
    expect(page.get_by_label("Model name")).to_have_value("journey-rows")
