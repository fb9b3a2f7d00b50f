"""Run the benchmarks, and write their tables and chart into docs/."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench, Figure
from benchmarks.report import record, write_docs

TOPICS = [
    *("skipgram", "cbow", "hierarchical", "wide", "subwords", "glove", "choices"),
    *("fine_tuning", "growth", "cores", "first_minute", "first_job"),
    *("library", "contrastive", "retraining", "distill", "fidelity", "encoding"),
    *("search", "matching", "search_encoder", "writes"),
    *("classify", "classify_encoder", "classify_cascade", "topics", "labelling"),
    *("reading", "documents", "tfidf", "text", "importing"),
    *("serving", "fast_path", "stalls", "vectors"),
    *("exact", "approximate", "pooling", "cluster", "first_release"),
]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; all by default")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the corpora")
    parser.add_argument("--more-data", type=Path, help="a second folder of evaluation sets")
    parser.add_argument("--glove-tools", type=Path, help="the folder of Stanford's binaries")
    parser.add_argument("--lines", type=int, help="try only this much text, and write nothing")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(TOPICS):
        parser.error(f"there is no topic {unknown.pop()}")
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # They would hold the peers back.
        os.environ.pop(name, None)
    tools = options.glove_tools and options.glove_tools.resolve()
    more = options.more_data and options.more_data.resolve()
    for topic in options.topics or TOPICS:
        rows = []
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(options.data.resolve(), Path(scratch), 2, options.lines, tools, more)
            for row in import_module(f"benchmarks.{topic}").run(bench):
                print(f"{row.ratio:.2f}×" if isinstance(row, Figure) else "", row, flush=True)
                rows.append(row)
        if rows and not options.lines:
            record(topic, rows)
            write_docs(TOPICS)


if __name__ == "__main__":
    main()
