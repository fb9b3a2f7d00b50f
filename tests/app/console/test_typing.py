"""What is typed is read as the model would read it: a word, a sum, a list or a text."""

import pytest
from playwright.sync_api import expect

from tests.app.console.steps import press, results, scrolls_sideways
from tests.client.samples import WORDS

MORE_WORDS = """\
well 0 0 0 1 0 1
known 1 0 0 0 1 0
well-known 0 1 0 0 1 0
famous 0 1 0.2 0 1 0
celebrated 0 1 0.1 0 1 0
thanks 0 0 1 1 1 0
最 1 0 0 0 0 0
多 0 0 0 1 0 0
最多 0 0 1 0 1 1
"""


@pytest.fixture(scope="module", autouse=True)
def _models(serve, stock):
    filler = "".join(f"w{n} 0 0 0 0 0 -1\n" for n in range(40))
    serve("typing", WORDS + MORE_WORDS + filler, "import")
    stock("typing-terms", "documents")


def pick(page, word):
    page.get_by_role("listbox").get_by_role("option", name=word, exact=True).click()


def test_a_word_of_the_vocabulary_is_compared_whole_and_anything_else_as_a_text(page, service):
    for a, b, pair in [
        ("well-known", "famous", ["well-known", "famous"]),
        ("最多", "女王", ["最多", "女王"]),
        ("Thanks!", "the queen", ["thanks", "queen"]),
    ]:
        [score] = service.client.post(
            "/v1/models/typing/similarity", json={"pairs": [pair]}
        ).json()["scores"]
        page.goto(f"/#/explore?ref=typing&view=compare&a={a}&b={b}")
        expect(page.get_by_label("Similarity")).to_have_text(f"{score:.3f}")


@pytest.mark.parametrize("model", ["typing", "typing-terms"])
def test_the_words_that_a_comparison_leaves_out_are_marked(page, model):
    page.goto(f"/#/explore?ref={model}&view=compare&a=king loves&b=king hates")
    expect(page.get_by_role("deletion")).to_have_text(["loves", "hates"])
    expect(page.locator(".notice")).to_contain_text("leaves out 2 unknown words")


def test_a_sum_keeps_a_hyphenated_word_whole_and_needs_no_spaces(page):
    page.goto("/#/explore?ref=typing&view=analogy")
    box = page.get_by_label("Sum of words")
    box.press_sequentially("famous + well")
    pick(page, "well-known")
    expect(box).to_have_value('famous + "well-known"')
    assert "famous" not in page.url
    page.keyboard.press("Enter")
    expect(results(page).first).to_contain_text("celebrated")

    for typed, nearest in {
        "king – man + “woman”": "queen",
        "famous + well-known": "celebrated",
        "国王-男人+女人": "女王",
        "well-known": "celebrated",
    }.items():
        press(page, "Neighbours", "link")
        expect(page.locator(".empty")).to_be_visible()
        page.get_by_label("Word", exact=True).fill(typed)
        page.keyboard.press("Enter")
        expect(results(page).first).to_contain_text(nearest)


def test_an_unknown_word_with_a_hyphen_is_not_taken_for_a_subtraction(page):
    page.goto("/#/explore?ref=typing&q=king-man%2Bwoman")
    expect(page.get_by_role("alert")).to_contain_text("king-man+woman")
    press(page, "Read it as a sum", "link")
    expect(results(page).first).to_contain_text("queen")


def test_completion_follows_the_caret_and_needs_no_spaces(page):
    page.goto("/#/explore?ref=typing&view=analogy&q= - man")
    box = page.get_by_label("Sum of words")
    box.press("Home")
    page.keyboard.type("qu")
    pick(page, "queen")
    expect(box).to_have_value("queen - man")
    box.fill("国王-男")
    pick(page, "男人")
    expect(box).to_have_value("国王-男人")

    press(page, "Map", "link")
    page.get_by_label("Words", exact=True).fill("国王女")
    pick(page, "女王")
    expect(page.get_by_label("Words", exact=True)).to_have_value("国王, 女王")


def test_a_map_has_one_dot_for_a_word_and_room_for_long_axis_names(page):
    page.set_viewport_size({"width": 390, "height": 800})
    low, high = "man,king,kingdom,river,lake,piano,violin", "woman,queen,famous,celebrated,thanks"
    axes = f"left={low}&right={high}&bottom={high}&top={low}"
    page.goto(f"/#/explore?ref=typing&view=map&words=King,kingdom,king&k=1&{axes}")
    expect(page.locator(".mark")).to_have_text(["king", "kingdom"])
    fits = "(one) => one.scrollWidth <= one.clientWidth && one.scrollHeight <= one.clientHeight"
    assert page.locator(".axis-name").evaluate_all(f"all => all.map({fits})") == [True, True]
    assert not scrolls_sideways(page)


def test_nothing_is_left_over_from_another_question_or_model(page):
    page.goto("/#/explore?ref=typing&view=map&words=king,queen")
    expect(page.get_by_role("button", name="Copy command")).to_be_visible()
    page.get_by_label("Words", exact=True).fill("zebra")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("zebra")
    expect(page.get_by_role("button", name="Copy command")).to_have_count(0)

    press(page, "Vocabulary", "link")
    press(page, "Next", "link")
    expect(page.get_by_text("51 to 65 of 65 words")).to_be_visible()
    page.get_by_label("Model").select_option("typing-terms")
    expect(page.get_by_text("1 to 13 of 13 words")).to_be_visible()
