"""Telling which languages a collection is in, by py3langid."""

import re
from collections import Counter
from functools import cache
from typing import Any, get_args

from stopwordsiso import stopwords

from wordkiln.core.specs.languages import LANGUAGE_CODES, StemLanguage
from wordkiln.core.specs.text import TextSpec

_SENTENCE = re.compile(r"[^\n\x1e.!?。！？]{8,300}")
_ENGLISH = re.compile(r"\b(the|and|with|that|you|from|what|how)\b")
_SENTENCES, _LEAST_WORDS = 600, 3
_CONFIDENCE = 0.6
# Names, quotations and code are taken for other languages, but make up less than this.
_LEAST_SHARE = 0.05
_NAMES = {code: name for name, code in LANGUAGE_CODES.items()} | {"nb": "norwegian"}


def languages_of(sample: str) -> list[str]:
    """Return the languages that a sample surely has, commonest first, or else English."""
    sentences = _SENTENCE.findall(sample)
    sentences = [sentence.lower() for sentence in sentences[:: 1 + len(sentences) // _SENTENCES]]
    sentences = [s for s in sentences if not s.isascii() or len(s.split()) >= _LEAST_WORDS]
    doubtful = [s for s in sentences if not (s.isascii() and _ENGLISH.search(s))]
    counts = Counter[str | None]({"english": len(sentences) - len(doubtful)})
    least = max(_LEAST_SHARE * len(sentences), 1)
    if len(doubtful) >= least:  # The library takes half a second to load.
        counts.update(map(_language_of, doubtful))
    return [name for name, count in counts.most_common() if name and count >= least] or ["english"]


def word_spec(text: TextSpec, sample: str) -> TextSpec:
    """Return settings that find a sample's words and stems. Those for items stay as they are."""
    if text.tokenizer not in ("auto", "fine"):
        return text
    languages: list[str] = [*text.languages]
    languages = languages or [name for name in languages_of(sample) if name != "japanese"]
    stem = next((name for name in languages if name in get_args(StemLanguage)), "english")
    own = {"tokenizer": "auto", "language": languages or None, "stem": text.stem or stem}
    return TextSpec.model_validate(text.model_dump() | own)


def _language_of(sentence: str) -> str | None:
    code, confidence = _identifier().classify(sentence)
    # A list of English nouns can look Italian, but has none of Italian's little words.
    if sentence.isascii() and code != "en" and stopwords(code).isdisjoint(sentence.split()):
        return None
    return _NAMES.get(code) if confidence >= _CONFIDENCE else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in _NAMES if code in identifier.labels])
    return identifier
