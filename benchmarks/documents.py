"""Reading HTML, PDF and Word files, and searching documentation sites.

Reading takes Python's documentation, 10 manuals in PDF and some 60 Word files to passages. The peer
calls the same three libraries in a plain loop, takes their own text, and splits it every 1,200
characters. It finds no headings and removes no navigation. We use both cores, and the time includes
starting our processes.

For search, up to 250 of a site's second- and third-level headings and 250 of its link texts are
taken out of its pages, with the anchors that spell them, and become the queries. Both releases
index the same files with their defaults, a document for each file. The weight of titles was chosen
on the sites of Django and PostgreSQL, which are not reported.

Growth is a default index of PostgreSQL's site, and of ten copies of it that differ by a word. Its
memory is the peak of the private pages of the job and its parsers.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import docx
import psutil
import pypdfium2
from selectolax.lexbor import LexborHTMLParser

from benchmarks.harness import Bench, Figure, alternating, timed
from benchmarks.releases import CHECKOUT, unpack
from benchmarks.search_quality import ndcg
from benchmarks.site_queries import hold_out
from wordkiln.core.context import JobContext, Source
from wordkiln.readers.documents import DocumentReader
from wordkiln.readers.parsers.results import Outline
from wordkiln.registry import parse_job
from wordkiln.search.writing.passages import cited_passages

_SITES = {"python": "Python's documentation", "git": "Git's manual", "debian-zh": "Debian 参考手册"}
_PASSAGE_CHARS = 1200

_SEARCH = """
import json, sys, warnings, wordkiln
warnings.simplefilter("ignore")
index = wordkiln.train(algorithm="index", files=sys.argv[1], **json.loads(sys.argv[2]))
print(json.dumps([[hit[:2] for hit in hits] for hits in index.search_batch(json.load(sys.stdin))]))
"""
_BUILD = """
import sys, time, wordkiln
wordkiln.train(["A first job loads the kernels."] * 9, "index")
began = time.perf_counter()
wordkiln.train(algorithm="index", files=sys.argv[1])
print(time.perf_counter() - began)
"""


def run(bench: Bench) -> Iterator[Figure]:
    documents = (bench.more_data or bench.data) / "docs"
    yield _reading(documents)
    release = unpack("0.2.0", bench.scratch)
    for folder, name in _SITES.items():
        yield _searching(name, documents / folder, bench.scratch / folder, release)
    yield from _growth(documents / "postgresql", bench.scratch / "copies")


def _reading(documents: Path) -> Figure:
    patterns = "python/**/*.html", "pdf/*.pdf", "office/**/*.docx"
    files = [path for pattern in patterns for path in sorted(documents.glob(pattern))]
    ours, theirs = alternating(
        lambda: timed(lambda: _our_passages(files))[0],
        lambda: timed(lambda: [*map(_plain_passages, files)])[0],
    )
    note = f"{len(files):,} files, {sum(path.stat().st_size for path in files) / 1e6:.0f} MB"
    work = "HTML, PDF and DOCX to passages"
    return Figure.of(work, "The same parsers in a loop", ours, theirs, note=note)


def _our_passages(files: list[Path]) -> list[object]:
    sources = {str(path): Source(str(path), path) for path in files}
    job = parse_job({"algorithm": "index", "model": "m", "files": [*sources]})
    with TemporaryDirectory() as scratch:
        return [
            [*cited_passages(text, outline or Outline(), None)]
            for batch in DocumentReader(job, JobContext(sources, Path(scratch))).batches()
            for text, outline in zip(batch.texts, batch.outlines or (), strict=True)
        ]


def _plain_passages(path: Path) -> list[str]:
    text = ""
    with suppress(Exception):  # Some of the Word files are damaged or locked.
        if path.suffix == ".html":
            tree = LexborHTMLParser(path.read_bytes())
            tree.strip_tags(["script", "style"])
            text = " ".join(tree.text().split())
        elif path.suffix == ".pdf":
            with pypdfium2.PdfDocument(path) as pages:
                text = "\n".join(page.get_textpage().get_text_range() for page in pages)
        else:
            document = docx.Document(str(path))
            cells = (cell for table in document.tables for row in table.rows for cell in row.cells)
            text = "\n".join(
                [*(each.text for each in document.paragraphs), *(c.text for c in cells)]
            )
    return [text[at : at + _PASSAGE_CHARS] for at in range(0, len(text), _PASSAGE_CHARS)]


def _searching(name: str, site: Path, folder: Path, release: Path) -> Figure:
    kinds = hold_out(site, folder)
    queries = [query for judged in kinds.values() for query in judged]

    def scores(sources: Path, job: dict[str, object]) -> list[float]:
        printed = subprocess.check_output(
            [sys.executable, "-P", "-c", _SEARCH, folder, json.dumps(job)],
            input=json.dumps(queries).encode(),
            env=os.environ | {"PYTHONPATH": str(sources)},
        )
        found = iter(json.loads(printed))
        return [
            ndcg({q: dict.fromkeys(judged[q], 1) for q in judged}, [*judged], hits)
            for judged in kinds.values()
            if (hits := [next(found) for _ in judged])
        ]

    ours = scores(CHECKOUT, {})
    theirs = scores(release, {"read": {"document": "file", "id_field": "file"}})
    each = (
        f"{kind} {a:.1f} against {b:.1f}" for kind, a, b in zip(kinds, ours, theirs, strict=False)
    )
    note = f"{mean(ours) - mean(theirs):+.1f} points on {len(queries)} queries: {', '.join(each)}"
    return Figure(
        f"Search on {name}", "Release 0.2.0", mean(ours), mean(theirs), "nDCG@10", True, note
    )


def _growth(site: Path, folder: Path) -> Iterator[Figure]:
    for copy in range(10):
        for path in shutil.copytree(site, folder / str(copy)).rglob("*.html"):
            path.write_bytes(path.read_bytes().replace(b"</body>", b"<p>copy%d</body>" % copy))
    (small, small_bytes), (large, large_bytes) = _built(folder / "0"), _built(folder)
    note = (
        f"{large / small:.1f}× the time; {large_bytes / 1e6:.0f} MB of memory against "
        f"{small_bytes / 1e6:.0f}"
    )
    yield Figure(
        "Indexing ten copies of a site", "One copy, ten times", large, 10 * small, note=note
    )


def _built(folder: Path) -> tuple[float, int]:
    """Return the seconds that a build takes, and its peak of private memory."""
    peak, command = 0, [sys.executable, "-W", "ignore", "-c", _BUILD, str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
        while job.poll() is None:
            with suppress(psutil.Error):
                process = psutil.Process(job.pid)
                sizes = (each.memory_info() for each in (process, *process.children()))
                peak = max(peak, sum(size.rss - size.shared for size in sizes))
            time.sleep(0.05)
        return float(job.communicate()[0]), peak
