import pytest

from wordkiln.errors import InvalidInput
from wordkiln.words.expression import parse_expression


@pytest.mark.parametrize(
    ("expression", "positive", "negative"),
    [
        ("king - man + woman", ["king", "woman"], ["man"]),
        ("king-man+woman", ["king", "woman"], ["man"]),
        (" -man ", [], ["man"]),
        ("New York - USA + don't", ["New York", "don't"], ["USA"]),
        ("\"c++\" - 'e-mail' + c#", ["c++", "c#"], ["e-mail"]),
        (r'"say \"a-b\""', ['say "a-b"'], []),
        ("国王－男人＋女人", ["国王", "女人"], ["男人"]),
    ],
)
def test_terms_are_sorted_by_their_signs(expression, positive, negative):
    assert parse_expression(expression) == (positive, negative)


@pytest.mark.parametrize("expression", ["", " ", "king -", "c++ - c", '"king', '"a" b', '""'])
def test_a_broken_expression_is_refused_with_its_place(expression):
    with pytest.raises(InvalidInput, match=r"at character \d+"):
        parse_expression(expression)
