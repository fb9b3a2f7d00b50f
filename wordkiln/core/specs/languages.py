"""The languages that a job's text settings can name."""

from typing import Literal

StemLanguage = Literal[
    "arabic", "armenian", "basque", "catalan", "czech", "danish", "dutch", "english", "esperanto",
    "estonian", "finnish", "french", "german", "greek", "hindi", "hungarian", "indonesian",
    "irish", "italian", "lithuanian", "nepali", "norwegian", "persian", "polish", "portuguese",
    "romanian", "russian", "serbian", "sesotho", "spanish", "swedish", "tamil", "turkish",
    "yiddish", "porter", "dutch_porter",
]  # fmt: skip
"""Snowball's algorithms. The last two are its older ones for English and Dutch."""

Language = Literal[StemLanguage, "chinese", "japanese", "korean", "thai"]
"""The languages that have a stemmer or a way to find their words."""

SCRIPTS = {
    "ARABIC": ("arabic", "persian"), "ARMENIAN": ("armenian",), "CYRILLIC": ("russian", "serbian"),
    "DEVANAGARI": ("hindi", "nepali"), "GREEK": ("greek",),
    "TAMIL": ("tamil",),
}  # fmt: skip
"""The stemmers of each script but Latin. The first is the one to use if a job names none."""

STOP_LIST_CODES = {
    "arabic": "ar", "armenian": "hy", "basque": "eu", "catalan": "ca", "czech": "cs",
    "danish": "da", "dutch": "nl", "esperanto": "eo", "estonian": "et", "finnish": "fi",
    "french": "fr", "german": "de", "greek": "el", "hindi": "hi", "hungarian": "hu",
    "indonesian": "id", "irish": "ga", "italian": "it", "japanese": "ja", "korean": "ko",
    "lithuanian": "lt", "norwegian": "no", "persian": "fa", "polish": "pl", "portuguese": "pt",
    "romanian": "ro", "russian": "ru", "sesotho": "st", "spanish": "es", "swedish": "sv",
    "thai": "th", "turkish": "tr",
}  # fmt: skip
"""The languages whose stop words come from Stopwords ISO, with its code for each."""

LANGUAGE_CODES = STOP_LIST_CODES | {
    "chinese": "zh", "english": "en", "nepali": "ne", "serbian": "sr", "tamil": "ta",
}  # fmt: skip
"""The languages that can be told from a text, with their ISO 639-1 codes."""

StopList = Literal[
    "english", "chinese", "english+chinese", "arabic", "armenian", "basque", "catalan", "czech",
    "danish", "dutch", "esperanto", "estonian", "finnish", "french", "german", "greek", "hindi",
    "hungarian", "indonesian", "irish", "italian", "japanese", "korean", "lithuanian", "norwegian",
    "persian", "polish", "portuguese", "romanian", "russian", "sesotho", "spanish", "swedish",
    "thai", "turkish",
]  # fmt: skip
