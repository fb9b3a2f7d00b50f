"""fastText's n-gram lengths follow the script of the text, unless the job or its base sets them."""

import pytest

CHINESE, ENGLISH = "足球 比赛 今晚 开始 NBA\n" * 20, "the match starts tonight 足球\n" * 20
TINY = {"dim": 4, "sample": 0}


def lengths(version):
    used, recorded = version.manifest.subwords, version.manifest.spec["params"]
    assert used.items() <= recorded.items()
    return used["min_n"], used["max_n"]


@pytest.mark.parametrize(
    ("text", "params", "expected"),
    [(CHINESE, {}, (1, 2)), (ENGLISH, {}, (3, 6)), (CHINESE, {"max_n": 4}, (3, 4))],
    ids=["chinese", "english", "set"],
)
def test_chinese_gets_short_ngrams_by_default(build_model, text, params, expected):
    assert lengths(build_model(text, "fasttext", params=TINY | params, preset="fast")) == expected


def test_a_base_keeps_its_lengths(build_model):
    base = build_model(ENGLISH, "fasttext", params=TINY)
    text = CHINESE + "股票 市场 价格 上涨\n" * 20
    assert lengths(build_model(text, "fasttext", params=TINY, base=base)) == (3, 6)
