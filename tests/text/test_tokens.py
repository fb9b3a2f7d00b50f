import pytest

from wordkiln.core.specs.text import TextSpec
from wordkiln.text.pipeline import TextPipeline
from wordkiln.text.streams import as_block, as_tokens

ITEMS = ["SKU-001", "aB3", "Ab3", "whole milk", "e\u0301", "山\u3000水"]


def pipeline(**spec):
    return TextPipeline(TextSpec(**{"tokenizer": "tokens"} | spec))


def test_a_lists_items_stay_as_written_and_plain_text_is_split_at_white_space():
    assert pipeline().tokenize(ITEMS) == ITEMS
    block = as_block([["whole milk"], "aB3  SKU-001,", [], ["", " ", "a\x1eb"]])
    tokens = ["whole milk", "", "aB3", "SKU-001,", "", "", "a b", ""]
    assert as_tokens(pipeline().stream(block)) == tokens


def test_tokens_are_folded_only_when_asked_and_the_choice_is_stored():
    assert pipeline(lowercase=True).tokenize(["aB3", "Whole Milk"]) == ["ab3", "whole milk"]
    assert pipeline(strip_accents="ascii").tokenize(["山", "é"]) == ["e"]
    spec = TextSpec(tokenizer="tokens")
    assert spec.model_dump(exclude_unset=True) == {"tokenizer": "tokens"}
    assert TextSpec(**spec.model_dump()).lowercase is False


def test_user_words_stay_whole_in_plain_text():
    assert pipeline(user_words=["whole milk"]).tokenize("A whole milk") == ["A", "whole milk"]


@pytest.mark.parametrize(
    "spec",
    [
        {"tokenizer": "auto"},
        {"tokenizer": "whitespace"},
        {"tokenizer": "pattern", "token_pattern": "[^,]+"},
    ],
)
def test_other_tokenizers_read_a_list_as_lines(spec):
    assert pipeline(**spec).tokenize(ITEMS) == pipeline(**spec).tokenize("\n".join(ITEMS))
