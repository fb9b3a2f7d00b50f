import re

from playwright.sync_api import expect

from tests.app.console.steps import cells, give_key, press, unlock
from tests.app.queries.models import publish_vectors
from tests.client.samples import LATER_WORDS, WORDS

PAIRS = "king kingdom 9\nriver km/h 8\npiano violin 7\nking river 1\nriver piano 2\n"


def test_versions_are_compared_rolled_back_and_promoted_with_the_key_asked_once(
    page, service, stock
):
    stock("console-versions", "words", "later")
    page.goto("/#/versions?model=console-versions")
    expect(page.get_by_role("row", name="vocabulary")).to_have_text("vocabulary1616")
    moved = page.get_by_role("region", name="What moved")
    expect(moved).to_contain_text("AddedfluteLostlake")
    expect(moved.get_by_role("rowheader").first).to_have_text("river")

    def live():
        return service.client.get("/v1/models/console-versions").json()["version"]

    page.get_by_role("button", name="Roll back: console-versions@1").click()
    page.get_by_role("button", name="Not now").click()
    expect(page.get_by_role("alert")).to_contain_text("key")
    assert live() == 2
    page.get_by_role("button", name="Roll back: console-versions@1").click()
    give_key(page)
    expect(page.get_by_role("status")).to_contain_text("console-versions@1 is live")
    assert live() == 1
    page.get_by_role("button", name="Promote: console-versions@2").click()
    expect(page.get_by_role("status")).to_contain_text("console-versions@2 is live")
    assert live() == 2

    page.get_by_role("button", name="Forget key").click()
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_a_double_click_rolls_back_once_and_the_page_follows_other_peoples_moves(
    page, service, stock
):
    stock("console-eight", *["words"] * 8)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto("/#/versions?model=console-eight")
    unlock(page)
    page.get_by_role("button", name="Roll back: console-eight@7").dblclick(delay=150)
    live = page.get_by_role("listitem").filter(has=page.locator(".live"))
    expect(live).to_contain_text("console-eight@7")
    assert service.client.get("/v1/models/console-eight").json()["version"] == 7
    service.client.put("/v1/admin/models/console-eight/aliases/live", json={"version": 2})
    expect(live).to_contain_text("console-eight@2")


def test_a_mistyped_admin_key_leaves_the_read_key_working(page, machine, build_model):
    publish_vectors(build_model, machine.settings, "wiki")
    page.goto(f"{machine.serve(read_key='for-reading').url}/#/versions")
    give_key(page, "for-reading")
    press(page, "Enter the admin key")
    give_key(page, "mistyped")
    press(page, "Explore", "link")
    expect(page.get_by_role("heading", name="Neighbours")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_page_that_is_drawn_again_leaves_the_focus_where_the_user_moved_it(page, serve):
    serve("console-focus", "my card is late\n" * 9, "tfidf")
    page.goto("/#/versions?model=console-focus")
    expect(page.get_by_role("heading", name="Lineage")).to_be_visible()
    held = []
    page.route("**/v1/**", lambda route: held.append(route))
    with page.expect_request("**/v1/**"):
        press(page, "Enter the admin key")
        give_key(page)
    link = page.get_by_role("link", name="Train", exact=True)
    link.focus()
    for route in held:
        route.continue_()
    page.unroute("**/v1/**")
    expect(page.get_by_role("button", name="Enter the admin key")).to_have_count(0)
    expect(link).to_be_focused()


def test_scores_by_different_columns_are_not_compared(page, serve):
    rows = "text,a,b\n" + "my card,x,y\nthe fee,y,x\n" * 3
    for column in "ab":
        job = {"files": ["rows.csv"], "read": {"label_field": column}}
        serve("console-columns", rows, "classifier", evaluation={"labelled": ["rows.csv"]}, **job)
    page.goto("/#/versions?model=console-columns")
    unlock(page)
    expect(page.locator(".figures .notice")).to_contain_text("columns, so they cannot be")


def test_a_version_that_a_gate_held_back_is_marked_and_promoted_only_after_a_warning(page, service):
    client = service.client
    client.upload("console-pairs.txt", PAIRS)
    gated = {"evaluation": {"pairs": ["console-pairs.txt"]}, "gate": {}}
    client.train("console-gated", WORDS, "import", **gated)
    job = client.train("console-gated", LATER_WORDS, "import", **gated)
    reason = job["held_back"]

    page.goto(f"/#/train?job={job['id']}")
    give_key(page)
    monitor = page.get_by_role("region", name="Job", exact=True)
    expect(monitor.get_by_role("status")).to_have_text("held back")
    press(page, "Explore console-gated@2", "link")
    expect(page.get_by_label("Version")).to_contain_text("2 · held back")
    press(page, "Versions", "link")
    newest = page.get_by_role("list", name="Versions").get_by_role("listitem").first
    expect(newest).to_contain_text(re.compile(f"held back.*{re.escape(reason)}"))

    press(page, "Promote: console-gated@2")
    expect(page.get_by_role("dialog")).to_contain_text(reason)
    page.keyboard.press("Enter")  # The safe answer has the focus.
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert client.get("/v1/models/console-gated").json()["version"] == 1
    press(page, "Promote: console-gated@2")
    press(page, "Promote anyway")
    expect(newest.locator(".tag")).to_have_text(["live"])


def test_scores_share_a_row_only_if_they_were_taken_alike(page, serve):
    for file, top_words in (("a.txt", 100), ("renamed.txt", 100), ("renamed.txt", 12)):
        evaluation = {"pairs": [file], "top_words": top_words}
        serve("console-scored", WORDS, "import", uploads={file: PAIRS}, evaluation=evaluation)
    page.goto("/#/versions?model=console-scored")
    expect(page.locator(".figures")).to_contain_text("pairs-")
    expect(page.locator("main")).not_to_contain_text(".txt")
    unlock(page)
    expect(page.locator(".figures .notice")).to_contain_text("top_words, so they cannot be")
    assert [row for row in cells(page.locator(".figures")) if "coverage" in row[0]] == [
        ["renamed.txt (top_words 12): coverage", "1", "–", "–"],
        ["renamed.txt (top_words 100): coverage", "–", "1", "1"],
    ]


def test_the_address_names_the_pair_and_any_difference_in_settings_shows(page, serve):
    for seed, last in ((20261227, "e"), (20261228, "f"), (2**53 + 1, "f")):
        text, params = {"stop_words": [*"abcd", last]}, {"vectors": None, "seed": seed}
        serve("console-seeds", "king and queen", "index", text=text, params=params)
    page.goto("/#/versions?model=console-seeds&to=2")
    expect(page.get_by_label("From")).to_have_value("1")
    assert sorted(cells(page.get_by_role("region", name="Settings that differ"))) == [
        ["seed", "9007199254740993", "20261228", "20261227"],
        ["text.stop_words", "5 entries, with f", "5 entries, with f", "5 entries, with e"],
    ]
    page.goto("/#/versions?model=console-seeds&to=1")
    expect(page.get_by_text("No version comes before console-seeds@1")).to_be_visible()
    page.goto("/#/versions?model=console-seeds&from=7&to=2")
    expect(page.get_by_role("heading", name="There is no console-seeds@7")).to_be_visible()
