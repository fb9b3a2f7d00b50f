"""Tokenising a job's files into word ids: a pure function of each block, and a merge."""

import time
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from wordkiln.core.context import JobContext, Progress
from wordkiln.core.specs.job import Job
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Bytes, Ids
from wordkiln.runtime.sharding import Mapper
from wordkiln.text.kernels import word_ids
from wordkiln.text.kernels.word_ids import renumber
from wordkiln.text.phrases import Phrases
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import GAP, Spans, as_stream
from wordkiln.text.tables import Interner
from wordkiln.training.corpus.id_text import IdText
from wordkiln.training.corpus.numbering import numbered
from wordkiln.training.corpus.pruning import Pruner
from wordkiln.training.corpus.reading import BlockReader


def tokenize_block(pipeline: TextPipeline, block: str) -> tuple[Bytes, Ids]:
    """A stream of words, and the block as indices into it, with phrases still to be joined.

    Each distinct word is stemmed once, so the stream may repeat a stem.
    """
    gaps = pipeline.spec.phrases is not None and pipeline.marks_gaps
    words, gap = Interner(len(block) // 64), as_stream([GAP] if gaps else [])
    words.add(Spans.of(gap))
    ids = numbered(words, Spans.of(pipeline.words(block, gaps)))
    if gaps:
        renumber(ids, np.r_[word_ids.GAP, : len(words) - 1].astype(np.int32))
    return pipeline.stems(words.spans().source[len(gap) :]), ids


def tokenize_files(
    job: Job, context: JobContext, pipeline: TextPipeline, mapper: Mapper, threads: int
) -> IdText:
    """Phrases are left unjoined, since one may lie across two blocks."""
    text = IdText(Path(mkdtemp(dir=context.scratch), "ids"), threads)
    blocks = BlockReader(job, context, pipeline.tokenizer.last_gap)
    pruner, started, tokens = Pruner(text), time.perf_counter(), 0
    context.monitor.report(Progress("reading", 0))
    for words, ids in mapper(partial(tokenize_block, pipeline.with_phrases(Phrases())), blocks):
        ids = np.require(ids, requirements="W")
        renumber(ids, text.words.add(Spans.of(words)))
        text.append(ids)
        pruner.make_room(text.words.bytes_used)
        tokens += len(ids)
        speed = tokens / (time.perf_counter() - started)
        context.monitor.report(Progress("reading", blocks.fraction, speed))
    pruner.warn_if_pruned(context.monitor)
    return text


def no_words(job: Job) -> InvalidInput:
    """The error for files in which the pipeline finds no token."""
    names = ", ".join(job.files[:3]) + (", ..." if len(job.files) > 3 else "")
    causes = ["is empty"]
    if job.text.stop_words:
        causes.append("holds only text.stop_words")
    if job.text.tokenizer == "pattern":
        causes.append(f"has nothing that matches text.token_pattern, {job.text.token_pattern}")
    elif job.text.tokenizer == "auto":
        causes.append("has no letters or digits")
    return InvalidInput(
        f"No words were found in {names}: the text {' or '.join(causes)}. Check the files and the "
        "job's text settings.",
        param="files",
    )
