import gzip
import os
import re

import pytest
from playwright.sync_api import expect

import wordkiln
from tests.app.console.steps import cells, choose, open_form, press, results, setting
from tests.classify.tickets import as_csv, tickets
from tests.client.samples import SLOW
from tests.harness.texts import corpus
from wordkiln.registry import ALGORITHMS

DROP = """(zone, text) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "console-dropped.txt"));
  zone.dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""

# Each has the columns `body` and `topic`.
TABLES = {
    "excel.csv": '\ufefftopic,body\r\na,"one, ""two"""\r\n\r\n,\r\nb,"three\r\nfour"\r\n',
    "semicolons.csv": "body;topic\none, two, three;a\nfour, five;b\n",
    "titled.csv": "Tickets, 2024;\n\nbody;topic\none;a\ntwo;b\nthree;c\n",
    "padded.csv": 'topic, body\na, "one, two"\nb, three\n',
    "bare.tsv": 'body\ttopic\n"one" two\ta\n"three\tb\n',
    "old-mac.csv": "topic|body\ra|one\rb|two\r",
    "lines.jsonl": '{"body": "one }", "topic": 12345678901234567891}\n\n{"body": "\\"二"}\n',
    "array.json": '[\n {"topic": "a", "body": ["one", "two"]},\n {"body": "{ three"}\n]',
    "packed.csv.gz": gzip.compress(b"body,topic\none,a\ntwo,b\n"),
}


def queued_by(page):
    with page.expect_request(
        lambda sent: sent.method == "POST" and sent.url.endswith("/jobs")
    ) as request:
        press(page, "Start training")
    return request.value.post_data_json


def test_a_dropped_file_becomes_a_model_to_explore(page, service):
    open_form(page)
    page.get_by_text("More settings").click()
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


@pytest.mark.parametrize(
    ("typed", "sent"), [("English", "english"), ("English, Chinese", "english+chinese")]
)
def test_a_stop_list_may_be_named_in_any_case(page, typed, sent):
    open_form(page)
    page.get_by_text("More settings").click()
    page.locator(".drop").evaluate(DROP, corpus().decode())
    page.get_by_label("Model name").fill("console-stop-list")
    setting(page, "text.stop_words").fill(typed)
    assert queued_by(page)["text"]["stop_words"] == sent


def test_a_folders_job_is_watched_live_and_cancelled(page, service, tmp_path):
    folder = tmp_path / "console-long"
    folder.mkdir()
    for name in ("a.txt", "b.txt", ".hidden"):
        (folder / name).write_bytes(corpus(2500))
    open_form(page)
    page.get_by_text("More settings").click()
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


def test_a_table_with_no_header_becomes_a_classifier_with_a_report(page, service):
    texts, labels = tickets(40)
    rows = as_csv([f"{text} 请帮忙" for text in texts], labels).partition("\n")[2]
    open_form(page, "classify")
    setting(page, "params.encoder").uncheck()
    choose(page, "console-tickets.csv", rows.encode("gb18030"))
    expect(page.get_by_role("alert")).to_contain_text("are not valid utf-8")
    page.get_by_role("button", name=re.compile("^gb18030.*请帮忙")).press("Enter")
    page.get_by_label("The first row names the columns").uncheck()
    expect(setting(page, "read.label_field")).to_have_value("column 2")
    press(page, "Start training")

    press(page, "See the report", "link")
    expect(page.get_by_role("region", name="Confusion matrix")).to_be_visible()
    assert service.client.get("/v1/models/console-tickets").json()["metrics"]["documents"] == 40


def test_a_table_becomes_a_search_with_its_ids_and_kept_columns(page):
    table = "ID,Area,Question,Answer\nq1,cards,Lost card?,Call us\nq2,cards,New PIN?,Use the app\n"
    open_form(page, "search")
    choose(page, "console-faq.csv", table)
    page.get_by_role("group", name="Text read.field").get_by_label("Question").check()
    page.get_by_role("group", name="Text read.field").get_by_label("Answer").check()
    setting(page, "params.vectors.none").check()
    setting(page, "params.encoder").uncheck()
    read = {"field": ["Question", "Answer"], "id_field": "ID", "keep_fields": ["Area"]}
    assert queued_by(page)["read"] == read

    press(page, "Explore console-faq@1", "link")
    page.get_by_label("Query").fill("apps")
    page.keyboard.press("Enter")
    expect(results(page)).to_have_text([re.compile(r"^New PIN\?q2.*Use the appArea cards")])
    expect(page.get_by_role("link", name="Side by side")).to_have_count(0)


@pytest.mark.filterwarnings("ignore:titled.csv. skipped as a title")
def test_the_preview_shows_what_a_job_reads(page, tmp_path):
    open_form(page, "search")
    preview = page.get_by_role("region", name="The first rows")
    for name, content in TABLES.items():
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        read = {"field": "body", "keep_fields": ["topic"]}
        index = wordkiln.train(files=path, algorithm="index", read=read, params={"vectors": None})
        choose(page, name, content)
        expect(page.get_by_text(f"The first rows of {name}")).to_be_visible()
        columns = [title.split()[0] for title in preview.locator("thead th").all_text_contents()]
        assert [dict(zip(columns, row, strict=True)) for row in cells(preview)] == [
            {"body": found.text, "topic": str(found.fields.get("topic") or "")}
            for found in index.documents().data
        ], name
        press(page, f"Remove {name}")


def test_a_damaged_file_says_why_and_its_columns_can_still_be_named(page):
    open_form(page, "classify")
    choose(page, "rows.xlsx", b"PK\x03\x04")
    expect(page.get_by_role("alert")).to_contain_text("damaged")
    expect(setting(page, "read.label_field")).to_be_editable()


def test_encodings_show_samples_that_differ_and_do_not_outlive_their_file(page):
    open_form(page, "classify")
    late = "text,label\n" + "plain words,a\n" * 4000 + "un café crème,b\n"
    choose(page, "late.csv", late.encode("cp1252"))
    samples = page.locator(".samples button")
    samples.filter(has_text="un café crème").click()
    page.get_by_label("The first row names the columns").uncheck()
    press(page, "Remove late.csv")
    choose(page, "next.csv", "text,label\nun café,a\n")
    expect(page.locator(".preview tbody")).to_have_text("un caféa")


def test_a_failed_job_reopens_with_its_files_and_settings(page, service):
    open_form(page)
    choose(page, "console-reopened.txt", "too few words")
    page.get_by_text("More settings").click()
    setting(page, "params.dim").fill("8")
    press(page, "Start training")
    expect(setting(page, "params.min_count")).to_be_focused()
    press(page, "Versions", "link")
    expect(page.get_by_role("heading", name="Train", exact=True)).to_have_count(0)
    press(page, "Train", "link")
    expect(page.get_by_role("region", name="The first rows")).to_contain_text("too few words")
    expect(setting(page, "params.dim")).to_have_value("8")
    press(page, "Change params.min_count")
    page.keyboard.type("1")
    setting(page, "params.sample").fill("0")
    press(page, "Start training")

    press(page, "Explore console-reopened@1", "link")
    press(page, "Train again", "link")
    expect(setting(page, "params.min_count")).to_have_value("1")
    page.get_by_role("button", name="Start training").dblclick()
    press(page, "Explore console-reopened@2", "link")
    press(page, "Fine-tune", "link")
    expect(page.get_by_text("starts from console-reopened")).to_be_visible()
    choose(page, "more.txt", corpus())
    assert queued_by(page)["base"] == "console-reopened"
    expect(page.get_by_role("link", name="Explore console-reopened@3")).to_be_visible()
    assert len(service.client.get("/v1/admin/jobs?model=console-reopened").json()["data"]) == 4


def test_a_file_that_changed_on_disk_is_asked_for_again(page, tmp_path):
    (path := tmp_path / "console-edited.txt").write_text("a first draft")
    open_form(page)
    page.locator(".drop input").first.set_input_files(path)
    expect(page.get_by_role("region", name="The first rows")).to_be_visible()
    path.write_text("a corrected and longer draft")
    os.utime(path, (0, 0))
    press(page, "Start training")
    expect(page.locator("form").get_by_role("alert")).to_contain_text("Choose it again")


def test_a_suggested_name_is_new_and_a_name_in_use_gets_a_notice(page, stock):
    stock("console-taken", "words")
    open_form(page, "classify")
    expect(page.locator("datalist option[value=console-taken]")).to_have_count(1)
    name, suggested = page.get_by_label("Model name"), []
    for file in (
        "Café menu.txt",
        "console-taken.txt",
        "中文语料.txt",
        "评论.csv",
        "甲1.txt",
        "乙1.txt",
    ):
        choose(page, file, "some text")
        suggested.append(name.input_value())
        press(page, f"Remove {file}")
    assert suggested[:2] == ["Cafe-menu", "console-taken-2"]
    assert len(set(suggested)) == len(suggested)

    name.fill("模型")
    expect(page.locator("form .fault")).to_contain_text("only a to z")
    name.fill("console-taken")
    notice = page.locator("form .notice")
    expect(notice).to_contain_text("takes “live” from version 1")
    expect(notice).to_contain_text("from words to classifier")


def test_the_form_has_every_parameter_of_every_algorithm(page):
    open_form(page)
    offered = {}
    for goal in page.locator("[name=goal]").all():
        goal.check()
        for algorithm in page.locator("[name=algorithm]").all():
            algorithm.dispatch_event("click")
            names = page.locator("form [name]").evaluate_all("all => all.map((one) => one.name)")
            offered[algorithm.get_attribute("value")] = set(names)
    assert offered.keys() == ALGORITHMS.keys()
    for algorithm, job in ALGORITHMS.items():
        params = job.model_fields["params"].annotation.model_fields
        assert {f"params.{name}" for name in params} <= offered[algorithm]
    assert "preset" in offered["glove"] - offered["tfidf"] - offered["index"]
    assert "evaluation.labelled" in offered["classifier"] - offered["index"]
    assert "evaluation.retrieval.qrels" in offered["index"] - offered["word2vec"]


def test_each_kind_of_setting_is_sent_as_the_server_takes_it(page, service):
    open_form(page)
    choose(page, "console-settings.txt", "some text")
    page.get_by_text("More settings").click()
    setting(page, "params.window").fill("document")
    setting(page, "params.seed").fill(str(2**53 + 1))
    setting(page, "read.group_by").fill("user id, day")
    setting(page, "base").fill("console-absent")
    job = queued_by(page)
    assert job["params"] == {"window": "document", "seed": 2**53 + 1}
    assert job["read"] == {"group_by": ["user id", "day"]}
    expect(page.locator("form").get_by_role("alert")).to_contain_text("console-absent")

    page.locator("[name=goal][value=texts]").check()
    page.locator("[name=algorithm][value=distill]").check()
    teacher = {"name": "console-teacher.zip", "mimeType": "application/zip", "buffer": b"PK"}
    page.get_by_label("Teacher params.teacher").set_input_files(teacher)
    assert queued_by(page)["params"]["teacher"] == "console-teacher.zip"
    uploads = service.client.get("/v1/admin/files").json()["data"]
    assert "console-teacher.zip" in [upload["name"] for upload in uploads]


@pytest.mark.parametrize(
    ("content", "path"),
    [("语料 文本".encode("gbk"), "read.encoding"), (b"too few words", "params.min_count")],
    ids=["encoding", "min_count"],
)
def test_the_setting_that_a_failure_names_is_opened_and_focused(page, content, path):
    open_form(page)
    choose(page, "console-failing.txt", content)
    press(page, "Start training")
    expect(setting(page, path)).to_be_focused()
    expect(setting(page, path)).to_have_accessible_name(re.compile(path))
    expect(setting(page, path)).to_be_in_viewport()
    expect(page.get_by_role("button", name=f"Change {path}")).to_be_visible()


def test_a_setting_that_the_server_refuses_is_marked(page):
    open_form(page)
    choose(page, "console-refused.txt", "some text")
    setting(page, "read.encoding").fill("klingon")
    press(page, "Start training")
    expect(page.locator("form").get_by_role("alert")).to_contain_text("encoding")
    expect(setting(page, "read.encoding")).to_have_attribute("aria-invalid", "true")
