"""What a visitor does on several pages."""

from tests.harness.admin import ADMIN_KEY


def give_key(page, key=ADMIN_KEY):
    page.get_by_role("dialog").locator("[type=password]").fill(key)
    page.keyboard.press("Enter")


def results(page, name="Results"):
    return page.get_by_role("list", name=name).get_by_role("listitem")


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
