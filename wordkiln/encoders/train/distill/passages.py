"""Sampling the corpus for the teacher, in passages that are short enough not to be truncated."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from wordkiln.core.context import JobContext, Progress
from wordkiln.encoders.spec.distill import DistillJob
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import DOCUMENT_END
from wordkiln.training.corpus.reading import BlockReader

# About 45 English words or 85 Chinese characters, which is within any teacher's limit.
PASSAGE_BYTES = 256

_NO_CEILING = 2**64
_SENTENCE_ENDS = "|".join([r"[.!?]\s", r"\n", *"。！？；"])
_SHORTEST = PASSAGE_BYTES // 4
# The rest of the document if that fits; or up to the last end of a sentence, the last gap between
# words, or the last boundary between characters.
_PASSAGE = re.compile(
    rf".{{1,{PASSAGE_BYTES}}}+\Z|.{{{_SHORTEST},{PASSAGE_BYTES - 3}}}(?:{_SENTENCE_ENDS})"
    rf"|.{{{_SHORTEST},{PASSAGE_BYTES - 3}}}(?:[\s\x1f]|，|、)"
    rf"|.{{1,{PASSAGE_BYTES}}}(?![\x80-\xbf])".encode(),
    re.DOTALL,
)


class Sample(NamedTuple):
    passages: list[str]
    """The distinct passages, in random order."""
    is_whole: bool


def split_passages(document: bytes) -> Iterator[bytes]:
    whole = len(document) <= PASSAGE_BYTES
    return filter(None, map(bytes.strip, [document] if whole else _PASSAGE.findall(document)))


def sample_passages(job: DistillJob, pipeline: TextPipeline, context: JobContext) -> Sample:
    """The passages with the lowest hashes that fit in `sample_mb`, whatever the corpus's order."""
    budget, seed = max(job.params.sample_mb * 1e6, PASSAGE_BYTES), job.params.seed
    kept: dict[int, bytes] = {}
    ceiling, added = _NO_CEILING, 0
    blocks = BlockReader(job, context, pipeline.tokenizer.last_gap)
    for block in blocks:
        for document in block.encode(errors="replace").split(DOCUMENT_END.encode()):
            for passage in split_passages(document):
                if (key := xxh3_64_intdigest(passage, seed)) < ceiling:
                    kept[key] = passage
                    added += len(passage)
        if added > budget:
            ceiling, added = min(ceiling, _trim(kept, budget)), 0
        context.monitor.report(Progress("sampling", blocks.fraction))
    ceiling = min(ceiling, _trim(kept, budget))
    return Sample([kept[key].decode() for key in sorted(kept)], ceiling == _NO_CEILING)


def _trim(kept: dict[int, bytes], budget: float) -> int:
    """Drop the highest keys until the rest fit, and return the lowest that was dropped."""
    size, lowest = sum(map(len, kept.values())), _NO_CEILING
    for key in sorted(kept, reverse=True):
        if size <= budget:
            break
        size, lowest = size - len(kept.pop(key)), key
    return lowest
