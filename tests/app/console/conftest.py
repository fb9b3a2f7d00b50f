import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.client.samples import samples, stock  # noqa: F401
from tests.harness.admin import ADMIN_KEY
from tests.harness.processes import wait_for
from tests.harness.programs import program
from tests.harness.publishing import publish

PATIENCE_MS = 60_000
LOCAL = "http://127.0.0.1:"


@pytest.fixture(scope="module")
def browser():
    """One to a module: while Playwright runs, no other test in the process can use asyncio."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        if firefox := os.environ.get("TEST_FIREFOX"):
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        else:
            yield playwright.chromium.launch(executable_path=program("chromium-headless-shell"))


@pytest.fixture(scope="session")
def serve(service, build_model):
    """serve(model, content, algorithm, **job) builds the model's next version in this process."""

    def build_and_publish(model, content, algorithm, **job):
        number = publish(service.settings, build_model(content, algorithm, **job).folder, model)
        path = f"/v1/models/{model}@{number}"
        wait_for(lambda: service.client.get(path).is_success, f"{model} to be served")

    return build_and_publish


@pytest.fixture
def page(browser, service):
    """A new visitor. The test fails on a script's error, an alert, or a request that leaks."""
    context = browser.new_context(base_url=service.url, viewport={"width": 1200, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    page, faults, addresses = context.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: addresses.append(request.url))
    page.on("framenavigated", lambda frame: addresses.append(frame.url))
    yield page
    context.close()
    assert faults == []
    assert all(address.removeprefix("blob:").startswith(LOCAL) for address in addresses)
    assert not any(ADMIN_KEY in address for address in addresses)
