import re

from playwright.sync_api import expect

from tests.client.samples import SLOW
from tests.console.steps import give_key, results, scrolls_sideways
from tests.harness.texts import corpus
from wordkiln.specs.registry import JOB_SPEC

DROP = """(zone, text) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "console-dropped 语料.txt"));
  zone.dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


def open_form(page):
    page.goto("/#/train")
    give_key(page)
    page.get_by_text("More settings").click()


def setting(page, path):
    return page.locator(f'[name="{path}"]')


def test_a_dropped_file_becomes_a_model_to_explore(page, service):
    open_form(page)
    page.get_by_role("button", name="Start training").click()
    page.locator(".drop").evaluate(DROP, corpus().decode())
    expect(page.get_by_label("Model name")).to_have_value("console-dropped")
    page.get_by_role("radio", name="fast A").check()
    setting(page, "params.dim").fill("12")
    setting(page, "params.architecture").select_option(label="cbow")
    setting(page, "text.stop_words").fill("w1, w2")
    page.get_by_role("button", name="Start training").click()

    page.get_by_role("link", name="Explore console-dropped@1").click()
    page.locator(".empty .chip").first.click()
    expect(results(page)).to_have_count(10)
    info = service.client.get("/v1/models/console-dropped").json()
    assert (info["dim"], info["vocab_size"], info["spec"]["preset"]) == (12, 48, "fast")
    assert info["spec"]["params"]["architecture"] == "cbow"


def test_a_folders_job_is_watched_live_and_cancelled(page, service, tmp_path):
    folder = tmp_path / "console-long"
    folder.mkdir()
    for name in ("a.txt", "b.txt", ".hidden"):
        (folder / name).write_bytes(corpus(2500))
    open_form(page)
    page.locator("[webkitdirectory]").set_input_files(folder)
    expect(results(page, "Chosen files")).to_have_count(2)
    for name, value in SLOW.items():
        setting(page, f"params.{name}").fill(str(value))
    page.get_by_role("button", name="Start training").click()

    job = page.get_by_role("region", name="Job", exact=True)
    try:
        expect(job.get_by_role("img", name="Loss curve")).to_be_visible()
        page.reload()  # Neither the key nor the job is forgotten.
        expect(job).to_contain_text(re.compile(r"training.*\d[KM]? words/s.*Loss\d"))
        job.get_by_role("button", name="Cancel").click()
        expect(job).to_contain_text("nothing was published")
    finally:
        for left in service.client.get("/v1/admin/jobs?model=console-long").json()["data"]:
            service.client.post(f"/v1/admin/jobs/{left['id']}/cancel")


def test_the_form_has_every_parameter_and_marks_the_one_refused(page):
    open_form(page)
    schema = JOB_SPEC.json_schema()

    def follow(reference):
        return schema["$defs"][reference.rpartition("/")[2]]["properties"]

    for algorithm, job in schema["discriminator"]["mapping"].items():
        page.locator(f"[name=algorithm][value={algorithm}]").check()
        offered = page.locator("form [name]").evaluate_all("all => all.map((one) => one.name)")
        assert {f"params.{name}" for name in follow(follow(job)["params"]["$ref"])} <= set(offered)

    page.locator("[name=algorithm][value=word2vec]").check()
    page.locator(".drop").evaluate(DROP, "some text")
    setting(page, "read.encoding").fill("klingon")
    page.get_by_text("More settings").click()
    page.get_by_role("button", name="Start training").click()
    expect(page.locator("form").get_by_role("alert")).to_contain_text("encoding")
    expect(setting(page, "read.encoding")).to_have_attribute("aria-invalid", "true")
    expect(setting(page, "read.encoding")).to_be_visible()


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


def test_every_page_fits_a_narrow_screen(page, stock):
    stock("console-narrow", "words", "later")
    page.set_viewport_size({"width": 340, "height": 700})
    open_form(page)
    assert not scrolls_sideways(page)
    for address, last in {
        "/#/versions?model=console-narrow": ".moved table",
        "/#/explore?ref=console-narrow&q=piano": ".bars",
        "/docs": ".operation",
    }.items():
        page.goto(address)
        expect(page.locator(last).first).to_be_visible()
        assert not scrolls_sideways(page), address
