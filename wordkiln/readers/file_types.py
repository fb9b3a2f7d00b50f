"""Telling a file's format from its name."""

import re

from wordkiln.core.specs.reading import Format, ReadSpec
from wordkiln.readers.unpack import Member

ARTICLES: tuple[Format, ...] = ("html", "markdown", "pdf", "docx", "pptx")
"""The formats in which a file is one document, with a title and headings."""
TABLES: tuple[Format, ...] = ("jsonl", "json", "csv", "tsv", "parquet", "xlsx")
PARSED: tuple[Format, ...] = (*ARTICLES, "xlsx")
"""The formats that a library reads whole, in a child process."""

_SUFFIX = re.compile(r"\.(\w+?)(?: ?\(\d+\))?(?:\.(?:gz|gzip|bz2|xz|zst|zstd))?$")
_SUFFIXES: dict[Format, str] = {
    "jsonl": "jsonl ndjson",
    "json": "json",
    "csv": "csv",
    "tsv": "tsv tab",
    "parquet": "parquet pq",
    "html": "html htm xhtml",
    "markdown": "md markdown mdx",
    "pdf": "pdf",
    "docx": "docx",
    "pptx": "pptx",
    "xlsx": "xlsx xlsm xlsb xls ods",
}
_FORMATS = {suffix: form for form, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# A built site's scripts, styles and sitemap, and the copies of its pages' sources that Sphinx adds.
_SITE_ASSET = re.compile(r"\.(m?js|css|map|inv)$|(^|/)(_sources/|sitemap\.xml|robots\.txt$)")


def suffix_of(name: str) -> str:
    """Return a name's ending in lower case, ignoring that of a compressor or of a copy."""
    return found[1] if (found := _SUFFIX.search(name.lower())) else ""


def format_named(name: str) -> Format | None:
    return _FORMATS.get(suffix_of(name))


def format_of(member: Member, read: ReadSpec) -> Format:
    if member.is_parquet:
        return "parquet"
    named = "pdf" if member.head.startswith(b"%PDF-") else format_named(member.name)
    return read.format or named or ("csv" if read.columns else "text")


def is_site_asset(path: str) -> bool:
    return bool(_SITE_ASSET.search(path.lower()))
