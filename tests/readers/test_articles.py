"""What each format's parser makes of a file."""

import io
from itertools import pairwise

import pytest

from tests.harness import documents as made
from wordkiln.readers.parsers import docx, html, markdown, pdf, pptx
from wordkiln.readers.parsers.results import Unreadable


def sections(article):
    """Return each section's headings, page and words."""
    starts = [section.start for section in article.outline.sections] + [len(article.text)]
    return [
        (list(section.headings), section.page, " ".join(article.text[start:end].split()))
        for section, (start, end) in zip(article.outline.sections, pairwise(starts), strict=True)
    ]


def page(source):
    return html.parse(source.encode(), "utf-8")


PAGE = """<!doctype html><html><head><meta charset="{}"><title>Caf&eacute; 指南</title>
<style>.table {{ color: red }}</style></head><body class="table"><script>var secret;</script>
<h1>Menu<a href="#menu">&para;</a></h1><p>One <b>bo</b>ld
word.<br>Next line</p><!-- comment --><p hidden>unseen</p><noscript>enable</noscript>
<h2>Prices</h2><h3>退货</h3><table><tr><th>Tea<th>Cake<tr><td><p>2</p><td><p>5</p></table>
<ul><li>银行
卡<li>two</ul><h2>Code</h2><pre>if a:\n    b()</pre></body></html>"""


def test_html_gives_the_text_that_a_reader_sees_under_its_headings():
    article = page(PAGE.format("utf-8"))
    assert article.outline.title == "Café 指南"
    assert article.text == (
        "Menu\n\nOne bold word.\nNext line\n\nPrices\n\n退货\n\nTea\tCake\n\n2\t5\n\n银行卡\n\ntwo"
        "\n\nCode\n\nif a:\n    b()"
    )
    assert [headings for headings, *_ in sections(article)] == [
        ["Menu"],
        ["Menu", "Prices", "退货"],
        ["Menu", "Code"],
    ]


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (PAGE.format("gbk").encode("gbk"), "utf-8"),
        (PAGE.format("gb2312").encode("gbk"), "gb18030"),
        (PAGE.format("utf-8").encode("utf-8-sig"), "utf-8"),
        (PAGE.format("utf-16").encode("utf-16"), "utf-8"),
        (PAGE.format("utf-8").replace("\n", "\r\n").replace("h2", "H2").encode(), "utf-8"),
    ],
    ids=["declared", "stated", "bom", "utf-16", "crlf"],
)
def test_a_page_gives_the_same_article_however_it_was_saved(content, encoding):
    assert html.parse(content, encoding) == page(PAGE.format("utf-8"))


def test_a_page_in_an_encoding_that_nothing_names_is_refused():
    with pytest.raises(Unreadable, match=r"read\.encoding"):
        html.parse("<p>退货说明</p>".encode("gbk"), "utf-8")


LINKS = '<a href="/">Home</a> | <a href="/pricing">Pricing</a>'
CONTENT = '<h1>Refunds</h1><p>They take <a href="/days">five days</a> to arrive at your bank.</p>'


@pytest.mark.parametrize(
    "body",
    [
        f"<nav>{LINKS}</nav>{CONTENT}<footer>© Acme</footer>",
        f"<header>Acme {LINKS}</header><article>{CONTENT}</article>",
        f"<div>Acme {LINKS}</div><main>{CONTENT}</main><div>Cookies</div>",
        f'{CONTENT}<div class="left-sidebar">See {LINKS}</div><div id="footer">© Acme</div>',
        f'<div class="navheader">Chapter 8</div><div class="with-nav">{CONTENT}</div>',
        f"<table><tr><td>{LINKS}<td>{CONTENT}</table><p>{LINKS}</p>",
    ],
    ids=["landmarks", "header", "main", "names", "wrapper", "unnamed"],
)
def test_navigation_is_left_out(body):
    assert page(body).text == "Refunds\n\nThey take five days to arrive at your bank."


@pytest.mark.parametrize(
    "kept",
    [
        '<h2>See also</h2><ul><li><a href="a">Soup</a><li><a href="b">Salad</a></ul>',
        '<div class="menu">Soup, 5 euros</div>',
        '<div class="section" id="navigation"><h2>Keys</h2>Soup</div>',
        "<aside>Soup is served hot.</aside>",
        '<div role="tabpanel" hidden>Soup</div>',
    ],
)
def test_content_that_only_resembles_navigation_is_kept(kept):
    assert "Soup" in page(CONTENT + kept).text


BODY = "# Cards {#cards}\n\nA **lost** [card](https://example.com/x) and `a_b`.\n\n## Fees\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```sh\n# no heading\n```\n"  # fmt: skip  # noqa: E501


@pytest.mark.parametrize(
    "matter",
    [
        "---\ntitle: Help\ntags: [a, b]\ndate: 2024-03-01\n---\n",
        '+++\nTitle = "Help"\ntags = ["a", "b"]\ndate = 2024-03-01\n+++\n',
    ],
)
def test_markdown_has_no_markup_and_its_front_matter_gives_the_title_and_fields(matter):
    article = markdown.parse(matter + BODY)
    assert (article.outline.title, article.fields) == (
        "Help",
        {"tags": ["a", "b"], "date": "2024-03-01"},
    )
    assert sections(article) == [
        (["Cards"], None, "Cards A lost card and a_b."),
        (["Cards", "Fees"], None, "Fees a b 1 2 # no heading"),
    ]


@pytest.mark.parametrize("text", ["---\nJust a rule\n---\nlast", "Use <textarea> for the\n\nlast"])
def test_markdown_that_looks_like_front_matter_or_a_tag_loses_no_text(text):
    assert {"last", text.split()[1]} <= {*markdown.parse(text).text.split()}


def test_a_pdfs_sections_follow_its_pages_and_bookmarks():
    first = ["Preface.", (1, "Cards"), "About cards.", (2, "Loss"), "Call us."]
    article = pdf.parse(made.pdf(first, ["At once."], [], None, [(1, "Fees"), "None."], title="T"))
    assert article.outline.title == "T"
    assert sections(article) == [
        ([], 1, "Preface."),
        (["Cards"], 1, "Cards About cards."),
        (["Cards", "Loss"], 1, "Loss Call us."),
        (["Cards", "Loss"], 2, "At once."),
        (["Fees"], 5, "Fees None."),
    ]
    assert article.warning.endswith("gave no text: 4")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(made.pdf(None), "no text layer"), (made.pdf(["a"], password="x"), "needs a password")],
    ids=["scanned", "locked"],
)
def test_a_pdf_that_gives_no_text_says_why(content, cause):
    with pytest.raises(Unreadable, match=cause):
        pdf.parse(content)


def test_word_gives_headings_paragraphs_and_tables_in_order():
    blocks = (
        (0, "Manual"),
        (1, "退货"),
        "七天。",
        [["a", "b"], ["1", "2"]],
        "After.",
        (2, "Fees"),
        "No.",
    )
    article = docx.parse(io.BytesIO(made.word(*blocks)))
    assert article.outline.title == "Manual"
    assert "a\tb\n\n1\t2" in article.text
    assert sections(article) == [
        (["退货"], None, "Manual 退货 七天。 a b 1 2 After."),
        (["退货", "Fees"], None, "Fees No."),
    ]


def test_word_gives_the_text_as_it_is_after_tracked_changes_and_in_content_controls():
    added = (
        b"<w:sdt><w:sdtContent><w:p><w:ins><w:r><w:t>new</w:t></w:r></w:ins>"
        b"<w:del><w:r><w:delText>old</w:delText></w:r></w:del></w:p></w:sdtContent></w:sdt>"
    )
    content = made.edited(
        made.word("end"), "word/document.xml", lambda xml: xml.replace(b"<w:p>", added + b"<w:p>")
    )
    assert docx.parse(io.BytesIO(content)).text == "new\n\nend"


def test_each_slide_is_a_page_with_its_tables_and_notes():
    content = made.slides(("Plan", "Grow", "Smile"), ("", [["a", "b"]], ""), ("End", "", ""))
    article = pptx.parse(io.BytesIO(content))
    assert article.outline.title == "Plan"
    assert sections(article) == [
        (["Plan"], 1, "Plan Grow Smile"),
        ([], 2, "a b"),
        (["End"], 3, "End"),
    ]
