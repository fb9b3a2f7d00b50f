import pytest

from wordkiln.core.specs.text import TextSpec
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.rules import Rules
from wordkiln.text.streams import as_stream


def tokenize(text, **spec):
    return TextPipeline(TextSpec(**spec)).tokenize(text)


def test_a_jieba_dictionarys_lines_give_their_words():
    lines = ["\ufeff云计算 5\r", "创新办 3 i", "凱特琳\tnz", "", "Edu Trust认证 2000", "c++ 3 eng"]
    tokens = tokenize("云计算创新办凱特琳Edu Trust认证c++", user_words=lines)
    assert tokens == ["云计算", "创新办", "凱特琳", "edu trust认证", "c++"]


def test_a_number_is_part_of_a_word_in_any_other_list():
    words = ["windows 10", "iphone 5 s", "云原生"]
    assert tokenize(" ".join(words), user_words=words) == words


@pytest.mark.parametrize(
    ("listed", "text", "tokens"),
    [
        (["到目前为止"], "到目前为止天气很好", "天气 很 好"),
        (["到目前为止", "到目前"], "到目前为止，到北京", "到 北京"),
        (["在下"], "现在下雨", "现在 下雨"),
        (["猫狗"], "猫，狗", "猫 狗"),
        (["A股"], "买A股", "买"),
        (["\ufeffthe", "", " ", "of\r"], "the end of it", "end it"),
    ],
)
def test_a_stop_word_is_dropped_where_whole_words_spell_it(listed, text, tokens):
    assert tokenize(text, stop_words=listed) == tokens.split()


def test_the_rules_that_release_0_2_0_stored_are_revision_2():
    names = ["phrase_gaps", "accents_only", "word_lists", "thai"]
    rules = Rules.from_arrays({"text_rules": as_stream(names)})
    assert rules == Rules.from_arrays(rules.arrays()) == Rules(revision=2, thai=True)


def test_a_version_with_no_stored_rules_tokenises_as_release_0_1_0_did():
    spec = TextSpec(user_words=["创新办 3 i"], stop_words=["到目前为止"], strip_accents=True)
    arrays = TextPipeline(spec).arrays()
    del arrays["text_rules"]
    old = TextPipeline.from_arrays(spec, arrays)
    tokens = "创新 办 到 目前为止 カラス ภาษาไทย"
    assert old.tokenize("创新办，到目前为止 ガラス ภาษาไทย") == tokens.split()
    assert "text_rules" not in old.arrays()
