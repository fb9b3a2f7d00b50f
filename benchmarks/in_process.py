"""Jobs with no server. Wordkiln is imported late, so that a peer's process never loads it."""

import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.harness import Bench

if TYPE_CHECKING:
    from wordkiln.storage.folder import StoredVersion


def job_on(bench: Bench, corpus: Path, algorithm: str, fields: dict[str, Any]) -> tuple[Any, Any]:
    """Return a job and its context."""
    from wordkiln.core.context import JobContext, Source
    from wordkiln.registry import JOB_SPEC

    job = {"model": "bench", "algorithm": algorithm, "files": [corpus.name], **fields}
    scratch = Path(tempfile.mkdtemp(dir=bench.scratch))
    sources = {corpus.name: Source(corpus.name, corpus)}
    return JOB_SPEC.validate_python(job), JobContext(sources, scratch)


def build(bench: Bench, corpus: Path, algorithm: str, fields: dict[str, Any]) -> "StoredVersion":
    from wordkiln.jobs.run import build_version
    from wordkiln.storage.folder import open_version

    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    build_version(*job_on(bench, corpus, algorithm, fields), folder)
    return open_version(folder, "bench@1")


def sample(bench: Bench, corpus: Path, lines: int) -> Path:
    path = bench.scratch / f"sample-{corpus.name}"
    path.write_text("".join(islice(documents(corpus), lines)), "utf-8")
    return path


def documents(corpus: Path) -> Iterator[str]:
    with corpus.open(encoding="utf-8") as lines:
        yield from filter(str.strip, lines)
