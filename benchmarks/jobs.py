"""Whole jobs on a real service: from the start of the upload to the new version's first answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, cast

from benchmarks import servers
from benchmarks.harness import Bench, Trial, timed
from benchmarks.internals import embeddings_of
from benchmarks.quality import CHINESE, ENGLISH, score
from wordkiln import Client, load
from wordkiln.registry import ALGORITHMS
from wordkiln.vectors.spec import DenseJob

_WORDS = {ENGLISH: 17_000_000, CHINESE: 8_000_000}


@dataclass(frozen=True)
class Trainer:
    bench: Bench
    server: servers.Server
    client: Client
    data: Path

    def run(self, file: Path, algorithm: str, preset: str | None = None, **params: Any) -> float:
        """Run a job and return its seconds."""

        def job() -> None:
            settings = params | {"threads": self.bench.threads}
            self.client.train("bench", file, algorithm, preset=preset, params=settings)
            self.client.model("bench").neighbors("的" if file.name == CHINESE else "the")

        if self.client.models():
            self.client.delete_model("bench")
        for upload in self.client.files():
            self.client.delete_file(upload["name"])
        return timed(job)[0]

    def sample(self, corpus: str = ENGLISH) -> Path:
        path = Path(mkdtemp(dir=self.bench.scratch), corpus)
        with self.bench.corpus(corpus).open("rb") as file:
            path.write_bytes(b"".join(islice(file, 300)))
        return path

    def trial(self, work: str, algorithm: str, corpus: str = ENGLISH, **settings: Any) -> Trial:
        """Time and score a job, after the same job on a sample has filled the compile cache."""
        warm_up = settings
        if preset := settings.get("preset"):  # It would choose another width for the sample.
            words = _WORDS[corpus]
            warm_up = settings | cast(DenseJob, ALGORITHMS[algorithm]).presets[preset].settings(
                words
            )
        self.run(self.sample(corpus), algorithm, **warm_up)
        seconds = self.run(self.bench.corpus(corpus), algorithm, **settings)
        embeddings = embeddings_of(load(self.folder))
        scores = score(self.bench, embeddings.vocabulary.words(), embeddings.vectors, corpus)
        size = sum(file.stat().st_size for file in self.folder.iterdir())
        return Trial(work, seconds, size / 1e6, scores)

    @property
    def folder(self) -> Path:
        """The folder of the last job's version."""
        return max((self.data / "versions").iterdir(), key=lambda path: path.stat().st_mtime)


@contextmanager
def trainer(bench: Bench, **variables: str) -> Iterator[Trainer]:
    data = Path(mkdtemp(dir=bench.scratch))
    with (
        servers.wordkiln(data, "up", workers=1, **variables) as server,
        Client(server.url, servers.ADMIN_KEY) as client,
    ):
        yield Trainer(bench, server, client, data)
