import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import wordkiln
from tests.app.console.steps import give_key, press
from tests.client.samples import WORDS
from tests.harness.admin import ADMIN_KEY
from wordkiln.errors import InvalidInput


def send(page, route, **values):
    operation = page.locator(".operation").filter(
        has=page.locator("summary", has_text=re.compile(f"^{re.escape(route)}[A-Z]"))
    )
    if operation.get_attribute("open") is None:
        operation.locator("summary").first.press("Enter")
    for name, value in values.items():
        operation.get_by_label(name, exact=True).fill(value)
    operation.get_by_role("button", name="Send").press("Enter")
    return operation


def test_every_operation_is_listed_and_one_is_sent(page, service, stock):
    stock("reference", "words")
    paths = service.client.get("/openapi.json").json()["paths"]
    page.goto("/docs")
    expect(page.locator(".operation")).to_have_count(sum(map(len, paths.values())))
    page.locator(".operation > summary").evaluate_all("all => all.forEach((one) => one.click())")
    operation = send(page, "GET/v1/models/{ref}/neighbors", ref="reference")
    expect(operation.locator(".reply")).to_contain_text('"word": "kingdom"')


def test_a_deletion_is_confirmed_and_dots_never_lead_to_another_route(page, service, stock):
    name = stock("reference-deleted", "words")
    page.goto("/docs")
    for alias in ("..", "."):
        route = "DELETE/v1/admin/models/{name}/aliases/{alias}"
        operation = send(page, route, name=name, alias=alias)
        expect(operation.get_by_role("alert")).to_contain_text(f"“{alias}” is not a name")
        with wordkiln.Client(service.url, ADMIN_KEY) as client, pytest.raises(InvalidInput):
            client.delete_alias(name, alias)

    operation = send(page, "DELETE/v1/admin/models/{name}", name=name)
    expect(page.get_by_role("dialog")).to_contain_text(f"DELETE /v1/admin/models/{name}")
    page.keyboard.press("Escape")
    expect(operation).to_contain_text("Nothing was sent")
    assert service.client.get(f"/v1/models/{name}").is_success

    send(page, "DELETE/v1/admin/models/{name}")
    press(page, "Delete Model")
    give_key(page)
    expect(operation).to_contain_text("Status 204The reply has no body")
    assert service.client.get(f"/v1/models/{name}").status_code == 404


def test_an_export_and_a_long_reply_are_downloaded(page, service, stock):
    name = stock("reference-saved", "words")
    page.goto("/docs")
    with page.expect_download() as export:
        send(page, "GET/v1/models/{ref}/export", ref=name, format="glove")
    direct = service.client.get(f"/v1/models/{name}/export?format=glove")
    assert export.value.suggested_filename in direct.headers["Content-Disposition"]
    assert Path(export.value.path()).read_bytes() == direct.content

    with page.expect_download() as reply:
        body = json.dumps({"words": WORDS.split()[:1] * 2000})
        send(page, "POST/v1/models/{ref}/vectors", ref=name, Body=body)
    assert len(json.loads(Path(reply.value.path()).read_text())["data"]) == 2000
