"""GloVe, 15 epochs, against the four stages of Stanford's C tools, with the same settings: window
10, `min_count` 5, `x_max` 100. Their counting gets 4 GB of memory, and ours its default of 1 GB.
"""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, Figure, Trial, timed
from benchmarks.jobs import trainer
from benchmarks.quality import ENGLISH, Peer, score

_DIM, _EPOCHS = 100, 15


def run(bench: Bench) -> Iterator[Figure | Trial]:
    tools, corpus = bench.glove_tools, bench.corpus(ENGLISH)
    if tools is None:
        print("Skipped: --glove-tools names the folder of Stanford's binaries.")
        return
    with trainer(bench) as service:
        ours = service.trial(f"GloVe, {_EPOCHS} epochs", "glove", epochs=_EPOCHS)
    seconds, _ = timed(lambda: _stanford(bench, tools, corpus))
    words = (bench.scratch / "vocab").read_text(encoding="utf-8").split()[::2]
    # The file has every word's vector and bias, then every context's.
    halves = np.fromfile(bench.scratch / "vectors.bin").reshape(2, len(words), _DIM + 1)
    scores = score(bench, words, halves.sum(axis=0, dtype=np.float32)[:, :_DIM])
    yield from (ours, Peer("Stanford's C", seconds, scores).against(ours))


def _stanford(bench: Bench, tools: Path, corpus: Path) -> None:
    def stage(tool: str, options: str, source: Path | str, target: str) -> None:
        folder, command = bench.scratch, [str(tools / tool), "-verbose", "0", *options.split()]
        with (folder / source).open("rb") as given, (folder / target).open("wb") as made:
            subprocess.run(
                command, stdin=given, stdout=made, stderr=subprocess.DEVNULL, cwd=folder, check=True
            )

    stage("vocab_count", "-min-count 5", corpus, "vocab")
    stage("cooccur", "-memory 4 -vocab-file vocab -window-size 10", corpus, "counts")
    stage("shuffle", "-memory 4", "counts", "shuffled")
    files = "-input-file shuffled -vocab-file vocab -save-file vectors -binary 1"
    settings = f"-threads {bench.threads} -iter {_EPOCHS} -vector-size {_DIM} -x-max 100"
    stage("glove", f"{files} {settings}", "vocab", "log")
