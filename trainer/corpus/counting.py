"""Tokenising a job's files into word ids: a pure function of each block, and a merge."""

import time
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from trainer.context import JobContext, Progress
from trainer.corpus.id_text import IdText
from trainer.corpus.reading import BlockReader
from trainer.corpus.sharding import Mapper
from trainer.kernels.word_ids import renumber
from wordkiln.arrays import Bytes, Ids
from wordkiln.resources import available_memory
from wordkiln.specs.job import Job
from wordkiln.text.phrases import Phrases
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import Spans
from wordkiln.text.tables import Interner


def counting_memory() -> int:
    """Bytes for a table of counts. Growing and sorting one takes several times its size."""
    return available_memory() // 8


def tokenize_block(pipeline: TextPipeline, block: str) -> tuple[Bytes, Ids]:
    """A block's distinct words, as a stream, and its text as indices into them."""
    words = Interner(len(block) // 64)
    ids = words.add(Spans.of(pipeline.stream(block)))
    return words.spans().source, ids


def tokenize_files(job: Job, context: JobContext, pipeline: TextPipeline, mapper: Mapper) -> IdText:
    """Phrases are left unjoined, since one may lie across two blocks."""
    text = IdText(Path(mkdtemp(dir=context.scratch), "ids"))
    blocks = BlockReader(job, context, pipeline.tokenizer.last_gap)
    memory, forgotten = counting_memory(), 0
    started, tokens = time.perf_counter(), 0
    context.monitor.report(Progress("reading", 0))
    for words, ids in mapper(partial(tokenize_block, pipeline.with_phrases(Phrases())), blocks):
        renumber(ids, text.words.add(Spans.of(words)))
        text.append(ids)
        if text.words.bytes_used > memory:
            forgotten += _forget_rare_words(text)
        tokens += len(ids)
        speed = tokens / (time.perf_counter() - started)
        context.monitor.report(Progress("reading", blocks.fraction, speed))
    if forgotten:
        context.monitor.warn(
            "The text has more distinct words than memory holds, so rare ones were forgotten on "
            f"the way and counts are approximate: a word's may be up to {forgotten:,} too low. "
            "Give the trainer more memory for exact counts."
        )
    return text


def _forget_rare_words(text: IdText) -> int:
    """Forget at least half of the words, and return the highest count among them."""
    counts = text.counts()
    floor = int(np.median(counts))
    text.keep_only(counts > floor)
    return floor
