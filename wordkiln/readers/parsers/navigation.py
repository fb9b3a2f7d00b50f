"""Removing a site's navigation from a page.

Only the page itself is judged, so its text does not depend on the job's other files.
"""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

_LANDMARKS = "nav, [role=navigation], [role=search], [role=contentinfo], .skip-link"
_SITE_LANDMARKS = (
    "footer:not(article *, section *, blockquote *),"
    ":is(header, [role=banner]):not(article *, section *, :has(h1, h2))"
)
_CONTAINERS = ":is(div, ul, ol, table, aside):is([class], [id]), aside"
# An element with such a name is navigation if it is short, or if it is mostly links.
_SURE_NAME = re.compile(r"(?<![a-z])(nav|navbar|navheader|navfooter|breadcrumbs?|footer)(?![a-z])")
# With such a name, it is navigation only if it is mostly links.
_LIKELY_NAME = re.compile(r"nav|sidebar|menu|toc\b|pager|pagination|breadcrumb|footer|aside")
_SHORT_CHARS = 300


def without_navigation(body: LexborNode) -> LexborNode:
    """Return the page's main content, from which the navigation has been removed."""
    mains = [main for main in body.css("main, [role=main]") if main.text(strip=True)]
    root = mains[0] if mains and len(mains[0].css("main, [role=main]")) == len(mains) else body
    for node in root.css(_LANDMARKS if mains else f"{_LANDMARKS}, {_SITE_LANDMARKS}"):
        node.decompose(recursive=False)
    for node in [*filter(_is_named_navigation, root.css(_CONTAINERS))]:
        node.decompose(recursive=False)
    if not mains:
        for node in [node for node in _outside_content(root) if _link_share(node) > 0.9]:
            node.decompose(recursive=False)
    return root


def _is_named_navigation(node: LexborNode) -> bool:
    name = f"{node.tag} {node.id} {node.attrs.get('class')}".lower()
    if not _LIKELY_NAME.search(name) or node.css_first("h1"):
        return False
    is_short = len(node.text(strip=True)) < _SHORT_CHARS and not node.css_first("h2, h3, h4, pre")
    return bool(is_short and _SURE_NAME.search(name)) or _link_share(node) >= 0.5


def _outside_content(body: LexborNode) -> Iterator[LexborNode]:
    """Yield the elements before the first heading, and those after its container of most text."""
    node, size = body.css_first("h1") or body.css_first("h2"), len(body.text(strip=True))
    while node and node.tag != "body":
        yield from _siblings(node, "prev")
        if node.tag not in ("h1", "h2") and 2 * len(node.text(strip=True)) > size:
            yield from _siblings(node, "next")
        node = node.parent


def _siblings(node: LexborNode, direction: str) -> Iterator[LexborNode]:
    while node := getattr(node, direction):
        if node.is_element_node:
            yield node


def _link_share(node: LexborNode) -> float:
    """Return the share of an element's letters that are in links."""
    linked = sum(_letters(link) for link in node.css("a[href]"))
    return linked and linked / _letters(node)


def _letters(node: LexborNode) -> int:
    return sum(map(str.isalnum, node.text()))
