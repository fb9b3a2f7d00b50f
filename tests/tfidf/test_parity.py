import json
import lzma
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from tests.readers.uploads import fitted, small_blocks
from wordkiln.errors import InvalidInput

PIECES = ["aa", "Bb", "cc", "a", "É", "ß", "İ", "Σ", "猫猫", "한", "ﬁ", "𝒜", "_", "7", "'", "-"]
TEXT = (
    st.lists(st.sampled_from(PIECES + [" "] * 8 + ["\n", "\t", "\u00a0"]), max_size=25).map("".join)
    | st.text(st.characters(codec="utf-8", exclude_characters="\x1e\x1f"))
).map(lambda text: unicodedata.normalize("NFC", text))
DOCUMENTS = st.lists(TEXT.filter(str.strip), min_size=1, max_size=8)

FOLDING = {"lowercase": st.booleans(), "strip_accents": st.sampled_from([None, "unicode", "ascii"])}
CUTTING = {
    "stop_words": st.just(["aa", "cc"]),
    "token_pattern": st.sampled_from([r"\w+", r"\S+", r"(\w)\w"]),
}
PARAMS = st.fixed_dictionaries(
    {"analyzer": st.sampled_from(["word", "char", "char_wb"])},
    optional={
        "ngram_range": st.sampled_from([(1, 2), (2, 2), (1, 3), (2, 4), (4, 5)]),
        "min_df": st.sampled_from([1, 2, 0.3]),
        "max_df": st.sampled_from([2, 5, 0.6, 1.0]),
        "binary": st.booleans(),
        "norm": st.sampled_from(["l1", "l2", None]),
        "use_idf": st.booleans(),
        "smooth_idf": st.booleans(),
        "sublinear_tf": st.booleans(),
    },
)


def as_file(documents):
    return {"a.jsonl": "\n".join(json.dumps({"text": text}) for text in documents)}


def assert_same_rows(rows, expected, terms):
    expected.sort_indices()
    assert len(rows) == expected.shape[0]
    for row, peer in zip(rows, expected, strict=True):
        assert row.indices.tolist() == peer.indices.tolist()
        assert row.terms == [terms[column] for column in peer.indices]
        np.testing.assert_allclose(row.values, peer.data, rtol=0, atol=1e-9)


@settings(max_examples=300)
@given(DOCUMENTS, st.lists(TEXT, max_size=3), PARAMS, st.data())
def test_terms_columns_and_values_equal_scikit_learns(documents, unseen, params, data):
    options = FOLDING | CUTTING if params["analyzer"] == "word" else FOLDING
    text = data.draw(st.fixed_dictionaries({}, optional=options))
    if text.get("token_pattern") == r"(\w)\w":
        text.pop("stop_words", None)
    peer = TfidfVectorizer(**text, **params)

    def fit():
        with small_blocks(40):
            return fitted(as_file(documents), text={"tokenizer": "pattern", **text}, **params)

    try:
        peer.fit(documents)
    except ValueError:
        with pytest.raises(InvalidInput):
            fit()
        return
    model, terms, texts = fit(), peer.get_feature_names_out().tolist(), documents + unseen
    assert model.vocabulary.words() == terms
    assert_same_rows(model.transform(texts), peer.transform(texts), terms)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("limit", [1, 2, 3, 9])
def test_max_features_keeps_what_scikit_learn_keeps(binary, limit):
    documents = ["zz zz zz zz zz zz aa bb cc", "aa aa aa bb cc", "bb cc", "cc cc"]
    peer = TfidfVectorizer(max_features=limit, binary=binary).fit(documents)
    model = fitted(as_file(documents), max_features=limit, binary=binary)
    assert model.vocabulary.words() == peer.get_feature_names_out().tolist()


@pytest.mark.parametrize("vocabulary", [["cc", "aa bb", "never"], {"aa": 1, "bb cc": 0}])
def test_a_fixed_vocabulary_keeps_its_order(vocabulary):
    documents = ["aa bb cc", "aa bb", "dd"]
    params = {"vocabulary": vocabulary, "ngram_range": (1, 2)}
    peer = TfidfVectorizer(**params).fit(documents)
    rows = fitted(as_file(documents), **params).transform([*documents, "never cc"])
    assert_same_rows(rows, peer.transform([*documents, "never cc"]), peer.get_feature_names_out())


@pytest.mark.parametrize("weighting", ["count", "binary"])
def test_counts_equal_scikit_learns(weighting):
    documents = ["aa bb aa", "cc aa"]
    peer = CountVectorizer(binary=weighting == "binary").fit(documents)
    rows = fitted(as_file(documents)).transform(documents, weighting)
    assert_same_rows(rows, peer.transform(documents), peer.get_feature_names_out())


def test_real_articles_give_scikit_learns_rows(shared_data):
    with lzma.open(shared_data / "enwiki-raw.jsonl.xz", "rt", encoding="utf-8") as file:
        documents = [unicodedata.normalize("NFC", json.loads(line)["text"]) for line in file][:40]
    params = {"ngram_range": (1, 2), "min_df": 2, "sublinear_tf": True}
    peer = TfidfVectorizer(**params).fit(documents)
    model = fitted(as_file(documents), text={"tokenizer": "pattern"}, **params)
    terms = peer.get_feature_names_out().tolist()
    assert model.vocabulary.words() == terms
    assert_same_rows(model.transform(documents), peer.transform(documents), terms)
