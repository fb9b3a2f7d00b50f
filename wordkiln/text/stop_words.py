"""Lists of words that carry grammar, not meaning: two of our own, and the Stopwords ISO lists."""

from wordkiln.core.specs.languages import STOP_LIST_CODES
from wordkiln.core.specs.text import TextSpec

# Negations are left in on purpose.
_BUILT_IN = {
    "english": """
        a an the this that these those each such some any both
        i me my we us our you your he him his she her it its they them their
        who whom whose which what when where why how there here
        am is are was were be been being have has had do does did
        will would shall should can could might must
        i'm i've it's that's he's she's we're you're they're
        and or but if so as than then because while also too very just
        of to in on at by for from with into onto about over under between through during
    """,
    "chinese": """
        的 地 得 之 了 着 过 吗 呢 吧 啊 呀 嘛 么
        我 你 您 他 她 它 我们 你们 他们 她们 它们 自己 其
        这 那 此 该 这个 那个 这些 那些 这样 那样 这里 那里 什么 怎么 哪
        是 有 在 于 为 以 从 对 向 把 被 给 由 将 所
        和 与 及 以及 或 或者 而 而且 并 并且 但 但是 因为 所以 如果 虽然 则
        也 都 就 还 又 很 等 个 一个 一些
    """,
}


def listed_stop_words(spec: TextSpec) -> list[str]:
    if isinstance(spec.stop_words, str):
        return [word for name in spec.stop_words.split("+") for word in _named(name)]
    return spec.stop_words or []


def common_words(spec: TextSpec) -> list[str]:
    """Return the stop words of English, Chinese and the spec's languages."""
    names = dict.fromkeys([*_BUILT_IN, *spec.languages, spec.stem])
    return [
        word for name in names if name in _BUILT_IN | STOP_LIST_CODES for word in _named(str(name))
    ]


def _named(language: str) -> list[str]:
    if language in _BUILT_IN:
        return _BUILT_IN[language].split()
    import stopwordsiso

    return sorted(stopwordsiso.stopwords(STOP_LIST_CODES[language]))
