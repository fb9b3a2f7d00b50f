import json
import re
import subprocess
from itertools import combinations
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.app.console.steps import (
    choose,
    fits_a_phone,
    give_key,
    open_form,
    results,
    scrolls_sideways,
)
from tests.client.samples import MARKUP


@pytest.fixture(scope="module", autouse=True)
def _models(stock):
    stock("explore", "later", "words")
    stock("explore-documents", "documents")


def test_a_word_is_completed_and_submitted_by_keyboard_and_its_link_is_shared(page):
    page.goto("/#/explore?ref=explore")
    page.get_by_role("combobox", name="Word").focus()
    page.keyboard.type("Ki")
    suggestions = page.get_by_role("listbox", name="Suggestions").get_by_role("option")
    expect(suggestions).to_have_text(["king", "kingdom"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(results(page).first).to_have_text("kingdom0.945")

    assert "ref=explore@2" in page.url
    page.reload()
    expect(results(page).first).to_have_text("kingdom0.945")
    results(page).get_by_role("link", name="kingdom").click()
    expect(results(page).first).to_have_text("king0.945")
    page.go_back()
    expect(results(page).first).to_contain_text("kingdom")


def test_switching_version_repeats_the_query(page):
    page.goto("/#/explore?ref=explore&q=river")
    expect(results(page).first).to_contain_text("lake")
    page.get_by_label("Version").select_option("1")
    expect(results(page).first).to_contain_text("kingdom")


def test_a_sum_of_words_is_answered_in_english_and_chinese(page):
    page.goto("/#/explore?ref=explore&view=analogy")
    page.get_by_role("link", name="king - man + woman").click()
    expect(results(page).first).to_contain_text("queen")
    page.get_by_role("link", name="Neighbours").click()
    page.get_by_role("combobox", name="Word", exact=True).fill("国王-男人+女人")
    page.keyboard.press("Enter")
    expect(results(page).first).to_contain_text("女王")


@pytest.mark.parametrize("state", ["q=km/h", "view=analogy&q=" + quote("it's - km/h + 国王")])
def test_the_curl_command_gives_what_the_page_shows(page, state):
    page.goto(f"/#/explore?ref=explore&{state}")
    shown = results(page).first.get_by_role("link").inner_text()
    command = page.get_by_role("region", name="curl").locator("pre").inner_text()
    ran = subprocess.run(f"{command} --noproxy '*'", shell=True, capture_output=True, check=True)
    first = json.loads(ran.stdout)["results"][0]
    assert (first[0] if isinstance(first, list) else first)["word"] == shown


def test_a_language_model_offers_the_next_word(page, service):
    text = "the cat likes to purr\nthe dog likes to bark\n" * 500
    service.client.train("explore-nnlm", text, "nnlm", params={"dim": 16, "hidden": 15})
    page.goto("/#/explore?ref=explore-nnlm")
    page.get_by_role("link", name="Next word").click()
    page.get_by_label("Text so far").fill("The dog likes to")
    page.get_by_role("button", name="Show").click()
    expect(results(page).first).to_contain_text("bark")


def test_words_and_texts_are_compared_and_weighed(page):
    page.goto("/#/explore?ref=explore&view=compare")
    page.get_by_label("First word or text").fill("king")
    page.get_by_label("Second word or text").fill("the queen")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_label("Similarity")).to_have_text("0.500")

    page.get_by_label("Model").select_option("explore-documents")
    page.get_by_role("link", name="Weights").click()
    page.get_by_label("Text", exact=True).fill("the piano")
    page.get_by_role("button", name="Show").click()
    expect(results(page, "Weights").locator(".word")).to_have_text(["piano", "the"])


@pytest.mark.parametrize("width", [1200, 360])
def test_no_label_on_a_map_covers_another(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("/#/explore?ref=explore&view=map&words=king,river,piano,国王&k=12")
    labels = page.locator(".mark text")
    expect(labels).to_have_count(16)
    boxes = labels.evaluate_all(
        "all => all.map((one) => one.getBBox()).map(({x, y, width}) => ({x, y, width}))"
    )
    for a, b in combinations(boxes, 2):
        across = min(a["x"] + a["width"], b["x"] + b["width"]) - max(a["x"], b["x"])
        # A label's box has a line's leading, which may overlap where its letters do not.
        assert across <= 0 or abs(a["y"] - b["y"]) >= 14
    assert not scrolls_sideways(page)


def test_a_named_axis_orders_the_words(page):
    page.goto("/#/explore?ref=explore&view=map&words=queen,king&k=0")
    page.get_by_text("Named axes").click()
    page.get_by_label("Left").fill("man")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("An axis needs both ends")
    page.get_by_label("Right").fill("woman")
    page.keyboard.press("Enter")
    expect(page.locator(".axis-name").first).to_have_text("man → woman")
    king, queen = (page.locator(".mark", has_text=word) for word in ("king", "queen"))
    assert king.bounding_box()["x"] < queen.bounding_box()["x"]


def test_markup_in_a_word_stays_text(page):
    for state in ("q=piano", "view=vocabulary", "view=map&words=piano", f"q={quote(MARKUP)}x"):
        page.goto(f"/#/explore?ref=explore&{state}")
        expect(page.get_by_role("main")).to_contain_text(MARKUP)
        expect(page.locator("main script")).to_have_count(0)


def test_faults_say_what_to_do(page):
    page.goto("/#/explore?ref=explore&q=kingg")
    expect(page.get_by_role("alert")).to_have_text(re.compile(r"Did you mean 'king'.*\?$"))
    page.goto("/#/explore?ref=explore@9")
    expect(page.get_by_role("heading", name="There is no explore@9")).to_be_visible()
    page.context.set_offline(True)
    page.get_by_role("link", name="explore", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("heading", name="Neighbours")).to_be_visible()


def test_the_colours_follow_the_system_until_they_are_chosen(page):
    light, dark = "rgb(247, 243, 236)", "rgb(23, 20, 18)"
    page.emulate_media(color_scheme="dark")
    page.goto("/#/explore?ref=explore")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_an_empty_server_with_a_read_key_asks_for_it_and_invites_training(page, machine):
    server = machine.serve(read_key="for-reading")
    page.goto(server.url)
    give_key(page, "wrong")
    expect(page.get_by_role("dialog")).to_contain_text("did not accept")
    give_key(page, "for-reading")
    expect(page.get_by_role("link", name="Train a model")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="No models yet")).to_be_visible()


def test_beyond_loopback_the_console_asks_for_a_key_and_its_commands_name_it(page):
    page.set_extra_http_headers({"X-Forwarded-For": "203.0.113.9"})
    page.goto("/#/explore?ref=explore&q=piano")
    give_key(page)
    expect(page.locator(".bars")).to_be_visible()
    expect(page.locator("main")).to_contain_text("Bearer $WORDKILN_ADMIN_KEY")


def test_every_page_fits_a_phone_in_the_dark(page):
    fits_a_phone(page, "/#/versions?model=explore", ".moved table")
    fits_a_phone(page, "/#/explore?ref=explore&q=piano", ".bars")
    fits_a_phone(page, "/docs", ".operation")
    open_form(page, "search")
    choose(page, "wide.csv", f"id,{'long_name_' * 9},text\n1,2,{'words ' * 50}")
    page.get_by_text("More settings").click()
    fits_a_phone(page, "/#/train", ".preview table")
