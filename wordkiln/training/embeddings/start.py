"""The input of every dense algorithm: a corpus, and perhaps a version to fine-tune."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wordkiln.core.context import JobContext
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Counts
from wordkiln.runtime.resources import available_cores
from wordkiln.runtime.sharding import Mapper
from wordkiln.storage.folder import StoredVersion
from wordkiln.text.vocabulary import Vocabulary
from wordkiln.training.corpus.encoded import Corpus
from wordkiln.training.corpus.prepare import prepare_corpus
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.matrices import has_matrix, open_matrix
from wordkiln.vectors.spec import DenseJob

_BLOCK = 2**20


@dataclass(frozen=True)
class Start:
    corpus: Corpus
    """The corpus, whose words begin with the base's, in the base's order."""
    threads: int
    mapper: Mapper
    """Runs a pure function over shards, on the threads or on the cluster."""
    base: Embeddings | None = None
    base_version: StoredVersion | None = None

    @classmethod
    def prepare(cls, job: DenseJob, context: JobContext) -> Self:
        base = Embeddings.from_version(context.base) if context.base else None
        threads = job.params.threads or available_cores()
        mapper = context.mapper(threads)
        corpus = prepare_corpus(
            job,
            context,
            min_count=job.params.min_count,
            max_vocab=job.params.max_vocab,
            threads=threads,
            pipeline=base.pipeline if base else None,
            known=base.vocabulary.words() if base else (),
            mapper=mapper,
            keep_empty=job.reads_pairs,
        )
        if not job.reads_pairs:
            _require_pairs(corpus)
        return cls(corpus, threads, mapper, base, context.base)

    @property
    def inherited(self) -> int:
        """How many of the words come from the base."""
        return len(self.base.vocabulary) if self.base else 0

    def base_array(self, name: str, algorithm: str, **params: Any) -> Array | None:
        """Return one of the base's arrays, if the same algorithm made it with the same `params`."""
        version = self.base_version
        if version is None or version.manifest.algorithm != algorithm:
            return None
        same = params.items() <= version.manifest.spec["params"].items()
        found = same and has_matrix(name, version.arrays)
        return np.asarray(open_matrix(name, version.arrays)) if found else None

    def vocabulary(self) -> Vocabulary:
        """Return the new version's words.

        Their counts cover the base's text too, where it is known.
        """
        corpus, old = self.corpus, self.base.vocabulary if self.base else None
        return Vocabulary.build(
            corpus.words,
            _added(corpus.counts, old.counts if old else None),
            _added(corpus.document_frequencies, old.document_frequencies if old else None),
            corpus.documents + (old.documents if old else 0),
            old.ranked if old else 0,
        )


def _added(new: Counts, old: Counts | None) -> Counts:
    return new if old is None else new + np.pad(old, (0, len(new) - len(old)))


def _require_pairs(corpus: Corpus) -> None:
    if len(corpus.words) < 2:
        raise InvalidInput(
            f"Only one word, {corpus.words[0]!r}, is in the vocabulary, and training needs two. "
            "Lower min_count, or give more text.",
            param="params.min_count",
        )
    for at in range(0, len(corpus.ids), _BLOCK):
        is_word = corpus.ids[at : at + _BLOCK + 1] >= 0
        if (is_word[1:] & is_word[:-1]).any():
            return
    raise InvalidInput(
        "There are no training pairs: no document has two words of the vocabulary. Put whole "
        "sentences on each line, set read.document to file, or lower min_count.",
        param="files",
    )
