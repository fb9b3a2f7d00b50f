import shutil

from playwright.sync_api import expect

import wordkiln
from tests.app.console.steps import open_form
from tests.encoders.pretrained import tiny
from tests.harness.admin import ADMIN_KEY


def test_an_encoder_is_published_explored_and_compared(page, service, tmp_path):
    folder = tiny.write(tmp_path / "tiny")
    open_form(page)
    page.locator("[name=goal][value=texts]").check()
    page.locator("[name=algorithm][value=encoder]").check()
    archive = shutil.make_archive(tmp_path / "console-encoder", "zip", folder)
    page.locator("input[type=file]").first.set_input_files(archive)
    with page.expect_response("**/v1/admin/jobs") as queued:
        page.get_by_role("button", name="Start training").click()
    with wordkiln.Client(service.url, ADMIN_KEY) as client:
        name = client.wait(queued.value.json()["id"]).model
        client.train(name, folder, "encoder")
        score = client.model(name).similarity("the bank", "a river")

    page.goto(f"/#/explore?ref={name}")
    expect(page.get_by_text("Try one of these")).to_be_visible()
    page.get_by_label("First word or text").fill("the bank")
    page.get_by_label("Second word or text").fill("a river")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_label("Similarity")).to_have_text(f"{score:.3f}")
    page.get_by_role("link", name="Scores").click()
    expect(page.get_by_role("heading", name="Scores")).to_be_visible()
    page.goto(f"/#/versions?model={name}")
    expect(page.get_by_label("What moved")).to_contain_text("1.000")
    expect(page.get_by_role("alert")).to_have_count(0)
