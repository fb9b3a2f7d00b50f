"""Warning about scripts without spaces that the job's tokeniser would not segment."""

import re

from wordkiln.core.context import JobContext
from wordkiln.core.specs.job import Job
from wordkiln.core.specs.text import DEFAULT_PATTERN
from wordkiln.text.rules import Rules, has_mecab
from wordkiln.text.segmenters import THAI_LIKE

_KANA = re.compile("[\u3041-\u30ff]+")
_THAI = re.compile(f"[{THAI_LIKE}]+")
# Longer than any common word of these scripts.
_CLAUSE = re.compile(f"[\u3041-\u30ff\u3400-\u9fff]{{10,}}|[{THAI_LIKE}]{{20,}}")
_SAMPLES, _SAMPLE_CHARS = 32, 128
# A smaller share of the characters is taken for names and quotations.
_SHARE = 0.1


def warn_of_unsegmented_script(text: str, job: Job, context: JobContext) -> None:
    """Warn if a sample of `text` has a script that will not be segmented.

    Each warning is given once.
    """
    if text.isascii() or getattr(getattr(job, "params", None), "analyzer", "word") != "word":
        return
    step = max(_SAMPLE_CHARS, len(text) // _SAMPLES)
    sample = "".join(text[at : at + _SAMPLE_CHARS] for at in range(0, len(text), step))
    for script, message in _unsegmented_scripts(job, context):
        is_common = sum(map(len, script.findall(sample))) > _SHARE * len(sample)
        if is_common and message not in context.monitor.warnings:
            context.monitor.warn(message)


def _unsegmented_scripts(job: Job, context: JobContext) -> list[tuple[re.Pattern[str], str]]:
    spec = job.text
    if spec.tokenizer == "tokens" or spec.token_pattern != DEFAULT_PATTERN:
        return []
    if spec.tokenizer in ("whitespace", "pattern"):
        message = (
            f"The {spec.tokenizer} tokenizer does not segment Chinese, Japanese or Thai, so "
            "whole clauses of this text become tokens. Set text.tokenizer to auto."
        )
        return [(_CLAUSE, message)]
    rules = Rules.from_arrays(context.base.arrays) if context.base else Rules.current(spec)
    without_base = ", and train without the base, which fixes the tokeniser" if context.base else ""
    scripts = []
    if spec.tokenizer == "auto" and not rules.japanese and "chinese" not in spec.languages:
        steps = [] if "japanese" in spec.languages else ["set text.language to japanese"]
        steps += [] if has_mecab() and steps else ["install wordkiln[japanese]"]
        message = (
            "The text has Japanese, which is split only where its script changes. To segment it "
            f"into words, {' and '.join(steps)}{without_base}."
        )
        scripts.append((_KANA, message))
    if not rules.thai:
        message = (
            "The text has Thai, Lao, Khmer or Burmese, whose whole clauses become tokens. To "
            f"segment them into words, install wordkiln[thai]{without_base}."
        )
        scripts.append((_THAI, message))
    return scripts
