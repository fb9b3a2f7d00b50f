"""The text that a reader sees on an HTML page, by selectolax."""

import codecs
import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from wordkiln.readers.parsers.navigation import without_navigation
from wordkiln.readers.parsers.results import Article, ArticleWriter, Unreadable

_UNSEEN = (
    "script, style, noscript, template, svg, iframe, object, canvas, video, audio, select, rp, rt,"
    "annotation, dialog:not([open]), [hidden]:not([role=tabpanel], [hidden=until-found]),"
    "[style*='display:none' i], [style*='display: none' i]"
)
_BLOCKS = (
    "address, article, aside, blockquote, caption, center, dd, details, div, dl, dt, fieldset,"
    "figcaption, figure, footer, form, header, hr, legend, li, main, nav, p, pre, section, summary,"
    "table, tr"
)
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_PERMALINKS = f":is({_HEADINGS}, dt, caption, figcaption) a"

# The library joins the text in one call. These marks carry the layout through it.
_BLOCK, _CELL, _LINE, _SPACE, _OPEN, _CLOSE = "\x01\x02\x03\x04\x05\x06"
_HEADING = re.compile(f"{_OPEN}([1-6])([^{_OPEN}{_CLOSE}]*){_CLOSE}?")
_AROUND_CELL = re.compile(f"[{_BLOCK} ]*{_CELL}[{_BLOCK} ]*")
_WRAPPED_CHINESE = re.compile(r"\n(?<=[\u3400-\u9fff，。、]\n)[ \t]*(?=[\u3400-\u9fff])")
_PREFORMATTED = str.maketrans({"\n": _LINE, " ": _SPACE, "\t": 4 * _SPACE})


def parse(content: bytes, encoding: str) -> Article:
    """Read a page in the encoding that it declares, unless `encoding` is other than UTF-8."""
    is_default = codecs.lookup(encoding).name.startswith("utf-8")
    try:
        source = content if is_default else content.decode(encoding)
        tree = LexborHTMLParser(source, encoding=True, scripting=True)
        tree.raw_html.decode()
    except UnicodeError:
        raise Unreadable(f"it is not valid {encoding}; set read.encoding") from None
    title, writer = tree.css_first("title:not(svg *)"), ArticleWriter()
    name = title and title.text()
    if body := tree.body:
        write_element(without_navigation(visible(body)), writer)
    return writer.finish(name)


def visible(root: LexborNode) -> LexborNode:
    """Remove what a browser does not show, and links such as ¶ that mark a heading's address."""
    permalinks = [link for link in root.css(_PERMALINKS) if len(link.text(strip=True)) < 2]
    for node in [link for link in permalinks if not link.text(strip=True).isalnum()]:
        node.decompose(recursive=False)
    for node in root.css(_UNSEEN):
        if node.tag != "body":  # Pages hide their body until a script has run.
            node.decompose(recursive=False)
    return root


def write_element(root: LexborNode, writer: ArticleWriter) -> None:
    """Write an element's headings and paragraphs. A table's row is a line, with tabs in it."""
    for node in root.css("pre"):
        for line_break in node.css("br"):
            line_break.replace_with("\n")
        node.replace_with(_BLOCK + node.text().translate(_PREFORMATTED) + _BLOCK)
    for node in root.css(_BLOCKS):
        node.insert_before(_BLOCK)
        node.insert_after(_BLOCK)
    for selector, mark in (":is(td, th) + :is(td, th)", _CELL), ("br", _LINE), ("button", " "):
        for node in root.css(selector):
            node.insert_before(mark)
    for node in root.css(_HEADINGS):
        node.insert_before(f"{_OPEN}{str(node.tag)[1]}")
        node.insert_after(_CLOSE)
    text = " ".join(_WRAPPED_CHINESE.sub("", root.text()).split())
    body, *headed = _HEADING.split(_AROUND_CELL.sub("\t", text) if _CELL in text else text)
    writer.paragraph(_laid_out(body))
    for level, heading, body in zip(headed[::3], headed[1::3], headed[2::3], strict=True):
        writer.heading(int(level), " ".join(_laid_out(heading).split()))
        writer.paragraph(_laid_out(body))


def _laid_out(text: str) -> str:
    blocks = "\n\n".join(filter(None, (block.strip(" " + _LINE) for block in text.split(_BLOCK))))
    lines = blocks.replace(f" {_LINE}", _LINE).replace(f"{_LINE} ", _LINE)
    return lines.replace(_LINE, "\n").replace(_SPACE, " ")
