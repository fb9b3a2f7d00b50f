import pytest
from playwright.sync_api import expect, sync_playwright

from tests.client.samples import samples, stock  # noqa: F401
from tests.harness.admin import ADMIN_KEY
from tests.harness.programs import program

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    """One to a module: while Playwright runs, no other test in the process can use asyncio."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser, service):
    """A new visitor. The test fails on a script's error, an alert, or a request that leaks."""
    context = browser.new_context(base_url=service.url, viewport={"width": 1200, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    page, faults, addresses = context.new_page(), [], []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: addresses.append(request.url))
    page.on("framenavigated", lambda frame: addresses.append(frame.url))
    yield page
    context.close()
    assert faults == []
    assert all(address.startswith("http://127.0.0.1:") for address in addresses)
    assert not any(ADMIN_KEY in address for address in addresses)
