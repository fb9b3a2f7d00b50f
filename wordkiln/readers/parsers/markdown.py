"""Markdown, rendered by markdown-it-py and read as HTML, with its front matter as fields."""

import re
import tomllib
from contextlib import suppress
from typing import Any

import yaml
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from wordkiln.readers.parsers.html import visible, write_element
from wordkiln.readers.parsers.json_values import as_json_value
from wordkiln.readers.parsers.results import Article, ArticleWriter

_RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
# Site generators take `## Heading {#anchor}` for the heading's address.
_ANCHOR = re.compile(r"\{:? *#[^{}\n]*\} *(?=</h[1-6]>)")
# Left open in prose, these tags would hide all the text after them.
_RAW_TAG = re.compile(r"<(?=/?(?:title|textarea|xmp|iframe|noembed|noframes|plaintext)\b)", re.I)


def parse(text: str) -> Article:
    fields, body = _split_front_matter(text)
    html = _RAW_TAG.sub("&lt;", _ANCHOR.sub("", _RENDERER.render(body)))
    root, writer = LexborHTMLParser(f"<body>{html}").body, ArticleWriter()
    assert root
    write_element(visible(root), writer)
    title = next((fields.pop(name) for name in list(fields) if name.lower() == "title"), None)
    return writer.finish(title, fields)


def _split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Return the fields and the rest. What is no valid mapping of YAML or TOML stays text."""
    if found := _FRONT_MATTER.match(text):
        with suppress(yaml.YAMLError, ValueError):
            fields = yaml.safe_load(found[2]) if found[1] == "---" else tomllib.loads(found[2])
            if isinstance(fields, dict):
                return as_json_value(fields, typed=True), text[found.end() :]
    return {}, text
