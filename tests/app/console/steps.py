"""Browser steps that several pages' tests share."""

from urllib.parse import urljoin

from playwright.sync_api import expect

from tests.harness.admin import ADMIN_KEY

_DARK_TEXT = """() => [...document.querySelectorAll("main :not(.primary)")]
  .filter((one) => Math.max(...getComputedStyle(one).color.match(/\\d+/g).slice(0, 3)) < 128)
  .map((one) => one.outerHTML)"""


def give_key(page, key=ADMIN_KEY):
    page.get_by_role("dialog").locator("[type=password]").fill(key)
    page.keyboard.press("Enter")


def unlock(page):
    """Give the admin key to a page that says what it leaves out."""
    page.get_by_role("button", name="Enter the admin key").first.click()
    give_key(page)
    expect(page.get_by_role("button", name="Enter the admin key")).to_have_count(0)


def open_form(page, goal="words"):
    page.goto("/#/train")
    give_key(page)
    page.locator(f"[name=goal][value={goal}]").check()


def setting(page, path):
    return page.locator(f'form [name="{path}"]:not(fieldset)')


def choose(page, name, content):
    buffer = content.encode() if isinstance(content, str) else content
    chooser = page.locator(".drop input").first
    chooser.set_input_files({"name": name, "mimeType": "text/plain", "buffer": buffer})


def press(page, name, role="button"):
    """Submit by keyboard."""
    page.get_by_role(role, name=name, exact=True).press("Enter")


def cells(region):
    rows = region.locator("tbody tr")
    return rows.evaluate_all("all => all.map((row) => [...row.cells].map((c) => c.textContent))")


def results(page, name="Results"):
    return page.get_by_role("list", name=name).get_by_role("listitem")


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def go(page, address):
    """Firefox's driver waits for ever for a page to load, if only the part after # changes."""
    if page.url.partition("#")[0] == urljoin(page.url, address).partition("#")[0] != page.url:
        page.evaluate("(address) => void (location = address)", address)
    else:
        page.goto(address)


def fits_a_phone(page, address, last):
    """Once `last` is drawn, check for overflow and for low contrast in the dark theme."""
    page.set_viewport_size({"width": 340, "height": 700})
    go(page, address)
    page.evaluate(
        "localStorage['wordkiln.theme'] = document.documentElement.dataset.theme = 'dark'"
    )
    expect(page.locator(last).first).to_be_visible()
    assert not scrolls_sideways(page), address
    assert page.evaluate(_DARK_TEXT) == [], address
