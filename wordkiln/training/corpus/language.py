"""Choosing the segmenter and the stemmers for a job's text by a sample of it."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from wordkiln.core.context import JobContext, Monitor
from wordkiln.core.specs.job import Job
from wordkiln.core.specs.text import TextSpec
from wordkiln.errors import InvalidInput, TooLarge
from wordkiln.readers.files import Files
from wordkiln.readers.rows import RowReader
from wordkiln.text.rules import Rules
from wordkiln.text.segmenters import THAI_LIKE
from wordkiln.text.streams import DOCUMENT_END
from wordkiln.training.corpus.identification import languages_of
from wordkiln.training.corpus.reading import marked_text

AnyJob = TypeVar("AnyJob", bound=Job)

_FILES, _SAMPLE_CHARS = 16, 1 << 18
_HAN = re.compile("[\u3400-\u9fff]")
# Chinese writers borrow の, the middle dot and the long vowel mark, so those are left out.
_KANA = re.compile("[\u3041-\u306d\u306f-\u3096\u30a1-\u30fa\uff66-\uff6f\uff71-\uff9d]")
_THAI_CLAUSE = re.compile(f"[{THAI_LIKE}]{{20,}}")


def with_language(job: AnyJob, context: JobContext) -> AnyJob:
    """Return the job with the languages of its text, unless a base has made the choice."""
    makes_words = job.kind not in (None, "encoder")
    makes_words &= getattr(job.params, "analyzer", "word") == "word"
    if context.base or not makes_words or job.text.tokenizer not in ("auto", "fine"):
        return job
    return job.model_copy(update={"text": settle_language(job, sample_text(job, context))})


def settle_language(job: Job, sample: str) -> TextSpec:
    """Return the job's text settings with an index's languages, and any job's Japanese.

    The choice is stored, since a query of a word or two cannot tell its language. A text that
    needs a segmenter which is not installed is refused.
    """
    text = job.text
    if text.tokenizer == "auto" and not text.languages:
        is_japanese = _is_japanese(sample)
        found = languages_of(sample) if job.kind == "index" else []
        found = ["japanese"] * is_japanese + [name for name in found if name != "japanese"]
        if found:
            given = text.model_dump(exclude_unset=True)
            text = text.model_validate(given | {"language": found if found[1:] else found[0]})
    rules = Rules.current(text)
    if text.tokenizer == "auto" and "japanese" in text.languages and not rules.japanese:
        raise _needs_extra("Japanese", "japanese")
    if not rules.thai and 3 * sum(map(len, _THAI_CLAUSE.findall(sample))) > len(sample):
        raise _needs_extra("Thai, Lao, Khmer or Burmese", "thai")
    return text


def sample_text(job: Job, context: JobContext) -> str:
    """Return the starts of files taken evenly from the job's list."""
    read = job.read.model_copy(update={"group_by": None, "order_by": None, "keep_fields": []})
    names, parts = job.files[:: 1 + len(job.files) // _FILES], []
    quiet = replace(context, monitor=Monitor())
    # A file's faults are reported when it is read with the others.
    with suppress(InvalidInput, TooLarge), Files(job, names, read, quiet) as files:
        rows, size = RowReader(files), 0
        for member in files:
            with suppress(InvalidInput, TooLarge):
                parts.append(next(marked_text(member, rows, files), "")[:_SAMPLE_CHARS])
                size += len(parts[-1])
            if size > _FILES * _SAMPLE_CHARS or len(parts) > _FILES**2:
                break
    return DOCUMENT_END.join(parts)


def _is_japanese(sample: str) -> bool:
    """Detect Japanese, which is about half kana and has few Han characters that JIS lacks."""
    if sample.isascii() or not (kana := len(_KANA.findall(sample))):
        return False
    han = "".join(_HAN.findall(sample))
    only_chinese = len(han) - len(han.encode("cp932", "ignore")) // 2
    is_quoted = kana + len(han) < 0.05 * len(sample)
    return not is_quoted and kana > 0.15 * (kana + len(han)) and kana > 2 * only_chinese


def _needs_extra(language: str, extra: str) -> InvalidInput:
    return InvalidInput(
        f"The text is {language}, and segmenting it into words needs an extra. Install "
        f"wordkiln[{extra}]. If it has spaces between its words, set text.tokenizer to whitespace.",
        param="text.language",
        code="missing_extra",
    )
