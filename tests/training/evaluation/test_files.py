import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.uploads import uploaded
from wordkiln.errors import InvalidInput
from wordkiln.training.evaluation.tables import Layout, read_file
from wordkiln.words.train.evaluation.questions import read_analogies, read_pairs

PAIRS = "old\tnew\t1.58\n猫\t狗\t9\n"
ANALOGIES = ": family\nman woman king queen\n: capitals\n法国 巴黎 日本 东京\n"


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        "\ufeff" + PAIRS.replace("\n", "\r\n"),
        PAIRS.replace("\n", "\r"),
        PAIRS.replace("\t", ","),
        PAIRS.replace("\t", "  "),
        PAIRS.replace("1.58", "１．５８"),
        PAIRS.replace("\t", " | "),
        "old;new;1,58;;\n;;;;\n猫;狗;9,0;;\n",
        '"old","new","1,58"\n"猫", "狗", 9e0',
        "# Ratings\n# Word 1\tWord 2\tHuman (mean)\n\n" + PAIRS,
        "Our ratings\n\nWord 1\tWord 2\tHuman (mean)\n" + PAIRS,
        ",score,word1,word2,notes\n0,1.58,old,new,\n1,9,猫,狗,pets\n",
        "word1\tword2\tPOS\tSimLex999\tSD(SimLex)\nold\tnew\tA\t1.58\t0.4\n猫\t狗\tN\t9\t1\n",
    ],
)
def test_pairs_read_the_same_however_they_were_saved(text):
    rated = read_pairs(text)
    assert rated.pairs == [["old", "new"], ["猫", "狗"]]
    assert (rated.ratings, rated.skipped) == ([1.58, 9.0], [])


@pytest.mark.parametrize(
    "text",
    [
        ANALOGIES,
        "\ufeff" + ANALOGIES.replace("\n", " \r\n\r\n"),
        ANALOGIES.replace(" ", "\t"),
        ANALOGIES.replace(": ", ":"),
        "Our questions\na,b,c,d\n: family,,,\nman,woman,king,queen\n"
        ": capitals,,,\n法国,巴黎,日本,东京",
        "Category;Word 1;Word 2;Word 3;Word 4\nfamily;man;woman;king;queen\n"
        "capitals;法国;巴黎;日本;东京\n",
    ],
)
def test_analogies_read_the_same_however_they_were_saved(text):
    analogies = read_analogies(text)
    assert analogies.questions == [
        ["man", "woman", "king", "queen"],
        ["法国", "巴黎", "日本", "东京"],
    ]
    assert (analogies.sections, analogies.skipped) == (["family", "capitals"], [])


@pytest.mark.parametrize("heading", ["type", "Relation Type", "group", "类别"])
def test_a_column_can_name_each_questions_section(heading):
    analogies = read_analogies(f"word1,word2,word3,word4,{heading}\nw,x,y,z,one\nz,y,x,w,two")
    assert (analogies.sections, analogies.unused) == (["one", "two"], [])


def test_a_column_that_is_not_understood_is_listed():
    assert read_analogies("a,b,c,d,family\nw,x,y,z,one").unused == ["family"]


def test_a_table_of_sentences_may_start_a_row_with_any_mark():
    layout = Layout("two texts", ["a", "b"], lambda row: True, has_marks=False)
    with uploaded({"s.csv": '#1 seller,"yes, it is"\n:) fine,good\nstray'}) as (_, context):
        table = read_file("s.csv", context, "utf-8", layout, "evaluation")
    assert table.rows == [["#1 seller", "yes, it is"], [":) fine", "good"]]
    assert "line 3" in context.monitor.warnings[0]


def test_a_quoted_cell_may_hold_a_line_break():
    rated = read_pairs('"one,\ntwo",three,1\nstray\na,b,2')
    assert (rated.pairs, rated.skipped) == ([["one,\ntwo", "three"], ["a", "b"]], [3])


def test_questions_need_no_section():
    assert read_analogies("man woman king queen").sections == ["all"]


def test_a_sections_name_may_be_composed_or_decomposed():
    text = ": caf\u00e9\nw x y z\n: cafe\u0301\nz y x w\n"
    assert read_analogies(text).sections == ["caf\u00e9"] * 2


def test_a_title_of_four_words_above_the_first_section_is_no_question():
    analogies = read_analogies("Questions for our team\n" + ANALOGIES)
    assert (len(analogies.questions), analogies.skipped) == (2, [1])


def test_a_cell_may_hold_a_phrase_or_a_stray_quotation_mark():
    rated = read_pairs('New York\tcity\t8\n5"\tinch\t7\n"\tquote\t6\n')
    assert rated.pairs == [["New York", "city"], ['5"', "inch"], ['"', "quote"]]


@pytest.mark.parametrize("line", ["a\tb", "a\tb\tnan", "a\tb\t1e999", "a\t\t3", "a\tb\t1\t2"])
def test_a_stray_line_is_skipped_and_listed(line):
    rated = read_pairs(PAIRS + line)
    assert (rated.ratings, rated.skipped) == ([1.58, 9.0], [3])


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_pairs, "", "no rows"),
        (read_pairs, ANALOGIES, "two words and a rating; line"),
        (read_pairs, "a,b,1,2\nc,d,3,4\n", "name them in a header"),
        (read_analogies, "type,word1,word3,word4\nx,a,b,c\n", "does not name four words"),
        (read_analogies, PAIRS, "four words; line"),
        (read_analogies, "section,word1,word2,word3\nx,a,b,c\n", "does not name four words"),
    ],
)
def test_a_file_of_something_else_is_refused(read, text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(text)


@given(st.text('ab1.,;|:#" \t\r\n\0', max_size=60))
def test_any_text_gives_rows_or_a_clear_error(text):
    try:
        rated = read_pairs(text)
    except InvalidInput:
        return
    assert len(rated.pairs) == len(rated.ratings) > 0
    assert all(len(pair) == 2 and all(pair) for pair in rated.pairs)
