"""`python -m benchmarks [TOPIC...]`: run benchmarks and print their figures."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="+")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--lines", type=int)
    options = parser.parse_args()
    for topic in options.topics:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(options.data.resolve(), Path(scratch), lines=options.lines)
            for figure in import_module(f"benchmarks.{topic}").run(bench):
                print(f"{figure.ratio:.1f}x", figure)


if __name__ == "__main__":
    main()
