"""A corpus after tokenising: its vocabulary, and its text as word ids on disk."""

from dataclasses import dataclass

from wordkiln.jit.arrays import Counts, Ids
from wordkiln.text.pipeline import TextPipeline


@dataclass(frozen=True)
class Corpus:
    pipeline: TextPipeline
    """The text pipeline, with the phrases that were found."""
    words: list[str]
    counts: Counts
    document_frequencies: Counts
    documents: int
    ids: Ids
    """A read-only mapped file of indices into `words`. Each document ends with -1."""
