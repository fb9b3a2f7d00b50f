"""A search set made from a documentation site, by holding out its headings and its link texts."""

import posixpath
import random
from collections import defaultdict
from pathlib import Path
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

_QUERIES, _MOST_PAGES = 250, 2

Judged = dict[str, set[str]]
"""The pages that answer each query."""


def hold_out(site: Path, folder: Path) -> dict[str, Judged]:
    """Copy a site's pages to `folder` without some headings and links, and return their texts.

    A text is taken out of every link and every lower heading that has it, so no table of contents
    gives it away. So is the id of a heading's section, which spells it. A heading's answer is its
    own page, and a link's is the page that it leads to.
    """
    trees = {
        path.relative_to(site).as_posix(): LexborHTMLParser(path.read_bytes(), encoding=True)
        for path in sorted(site.rglob("*.html"))
    }
    found: dict[str, Judged] = {"headings": defaultdict(set), "links": defaultdict(set)}
    for name, tree in trees.items():
        for heading in tree.css("h2, h3"):
            found["headings"][_words(heading)].add(name)
        for link in tree.css("p a[href]"):
            path = urlsplit(link.attributes["href"] or "").path
            target = posixpath.normpath(posixpath.join(posixpath.dirname(name), path))
            if path and target in trees and target != name:
                found["links"][_words(link)].add(target)
    chosen = {kind: _sample(judged) for kind, judged in found.items()}
    texts = {text for judged in chosen.values() for text in judged}
    for name, tree in trees.items():
        for node in [node for node in tree.css("h2, h3, a") if _words(node) in texts]:
            if node.tag != "a" and node.parent and node.parent.id:
                del node.parent.attrs["id"]
            node.decompose(recursive=False)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(tree.html or "", encoding="utf-8")
    return chosen


def _words(node: LexborNode) -> str:
    """Return a node's text without its section number or its permalink."""
    return " ".join(node.text().split()).lstrip("0123456789. ").rstrip("¶# ")


def _sample(judged: Judged) -> Judged:
    usable = sorted(
        text
        for text, pages in judged.items()
        if len(pages) <= _MOST_PAGES
        and (len(text.split()) > 1 if text.isascii() else len(text) > 3)
        and not text.startswith(("Section ", "Chapter ", "Table ", "Appendix ", "第 "))
    )
    chosen = random.Random(0).sample(usable, min(len(usable) // 2, _QUERIES))
    return {text: judged[text] for text in chosen}
