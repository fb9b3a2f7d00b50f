"""How closely an `encoder` gives the vectors that sentence-transformers gives, in both precisions.

The texts are the 3,000 sentences of STS-B's development pairs and 50 passages, of which some are
past the model's length limit. They are Chinese for the multilingual model. A score is Spearman's
correlation with the pairs' ratings, times 100. The peer runs on torch in float32, in the
environment that `make bench` installs for it.
"""

import csv
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import wordkiln
from benchmarks.harness import Bench, Figure
from wordkiln.encoders.pretrained.sources import download
from wordkiln.jit.arrays import Floats
from wordkiln.vectors.geometry import cosines

_MODELS = {
    "sentence-transformers/all-MiniLM-L6-v2": ("en", "cranfield"),
    "intfloat/e5-small-v2": ("en", "cranfield"),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": ("zh", "cmrc2018"),
}
_HERE = Path(__file__).parent
_TORCH = _HERE.parent / ".venv/torch/bin/python"


def run(bench: Bench) -> Iterator[Figure]:
    for repository, (language, collection) in _MODELS.items():
        rows = [*csv.reader(bench.task_lines("stsb", f"{language}-dev.csv"))][: bench.lines]
        texts = [text for row in rows for text in row[:2]]
        passages = bench.task_lines(collection, "corpus.jsonl")[:50]
        texts += [json.loads(line)["text"] for line in passages]
        ratings = [float(row[2]) for row in rows]
        reference = _reference(download(repository), texts, bench.scratch)
        for precision in ("float32", "int8"):
            vectors = wordkiln.encoder(repository, precision=precision).embed(texts)
            alike = cosines(vectors, reference)
            ours, theirs = _score(vectors, ratings), _score(reference, ratings)
            work = f"`encoder`: {repository.partition('/')[2]}, {precision} (STS-B)"
            note = f"Cosine: mean {alike.mean():.5f}, least {alike.min():.5f}"
            yield Figure(work, "sentence-transformers", ours, theirs, "Spearman", True, note)


def _reference(folder: Path, texts: list[str], scratch: Path) -> Floats:
    given, made = scratch / "texts.json", scratch / "vectors.npy"
    given.write_text(json.dumps(texts))
    subprocess.run([_TORCH, "-P", _HERE / "torch_peer.py", folder, given, made], check=True)
    vectors: Floats = np.load(made)
    return vectors


def _score(vectors: Floats, ratings: list[float]) -> float:
    pairs = vectors[: 2 * len(ratings)]
    return float(100 * spearmanr(cosines(pairs[::2], pairs[1::2]), ratings).statistic)
