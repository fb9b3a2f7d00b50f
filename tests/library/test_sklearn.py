import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from wordkiln.sklearn import TextVectorizer

TEXTS = ["the king rules", "a queen rules the land", "the river flows", "a lake, a river"] * 5
LABELS = ["royal", "royal", "water", "water"] * 5


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"ngram_range": (1, 2), "sublinear_tf": True, "norm": "l1"},
        {"binary": True, "norm": None},
    ],
)
def test_tfidf_gives_scikit_learns_matrix_and_names(params):
    theirs = TfidfVectorizer(**params).fit(TEXTS)
    ours = TextVectorizer("tfidf", text={"tokenizer": "pattern"}, params=params).fit(TEXTS)
    asked = [*TEXTS, "", "nothing known", "river river king"]
    found, wanted = ours.transform(asked), theirs.transform(asked)
    assert (type(found), found.dtype, found.indices.dtype) == (type(wanted), float, np.int32)
    np.testing.assert_allclose(found.toarray(), wanted.toarray(), atol=1e-12)
    np.testing.assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_a_parallel_grid_search_tunes_the_job_and_can_be_dumped(tmp_path):
    pipeline = make_pipeline(TextVectorizer("tfidf"), LogisticRegression(C=100))
    grid = {"textvectorizer__params__max_features": [1, 100]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(TEXTS, LABELS)
    joblib.externals.loky.get_reusable_executor().shutdown()
    assert search.best_params_ == {"textvectorizer__params__max_features": 100}
    joblib.dump(search, tmp_path / "search")
    loaded = joblib.load(tmp_path / "search", mmap_mode="r")
    assert loaded.predict(["my king", "that lake"]).tolist() == ["royal", "water"]


def test_numpy_values_serve_anywhere_in_a_job():
    pipeline = make_pipeline(TextVectorizer("tfidf"), LogisticRegression())
    grid = {"textvectorizer__params__min_df": np.arange(1, 3)}
    assert (
        GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(TEXTS, LABELS).best_score_ == 1
    )
    params = {"ngram_range": np.array([1, 1]), "max_df": np.float32(0.5), "binary": np.True_}
    text = {"stop_words": np.array(["a", "king"]), "user_words": pd.Series(["a lake"])}
    model = TextVectorizer(np.str_("tfidf"), params=params, text=text).fit(TEXTS).model_
    assert list(model) == ["a lake", "flows", "land", "queen", "river", "rules"]


def test_a_field_of_the_job_is_an_attribute():
    estimator = TextVectorizer("tfidf", params={"max_features": 1})
    estimator.params = {"max_features": 2}
    estimator.text = {"stop_words": ["the"]}
    assert estimator.params == estimator.get_params()["params"] == {"max_features": 2}
    assert list(clone(estimator).fit(TEXTS).model_) == ["a", "river"]
    assert not hasattr(estimator, "model_")


def test_a_clone_has_the_settings_and_shares_no_change():
    first = TextVectorizer("glove", params={"dim": 8}, preset="fast")
    second = clone(first).set_params(params__epochs=2, algorithm="word2vec")
    assert first.get_params(deep=False)["params"] == {"dim": 8}
    assert repr(second) == "TextVectorizer(params={'dim': 8, 'epochs': 2}, preset='fast')"
    assert "TextVectorizer" in make_pipeline(second)._repr_html_()
    with pytest.raises(NotFittedError):
        second.transform(TEXTS)


@pytest.mark.parametrize("given", ["model", "folder", "remote"])
def test_with_a_model_fit_trains_nothing(given, model, request, tmp_path):
    source = model.save(tmp_path / "saved") if given == "folder" else request.getfixturevalue(given)
    columns = ColumnTransformer([("text", clone(TextVectorizer(model=source)), "body")])
    table = columns.set_output(transform="pandas").fit_transform(pd.DataFrame({"body": TEXTS}))
    np.testing.assert_array_equal(table, model.embed(TEXTS))


def test_a_fitted_pipeline_keeps_its_version_and_not_the_alias(client, model):
    client.push("library-moving", model)
    vectorizer = TextVectorizer(model=client.model("library-moving")).fit([])
    assert vectorizer.model_.ref == "library-moving@1"


@pytest.mark.parametrize("weighting", ["tfidf", "bm25", "count", "binary"])
@pytest.mark.parametrize("analyzer", ["word", "char_wb"])
def test_a_matrix_has_the_rows_that_single_texts_get(analyzer, weighting, monkeypatch):
    monkeypatch.setattr("wordkiln.tfidf.weights._BATCH_CHARS", 40)
    model = (
        TextVectorizer("tfidf", params={"analyzer": analyzer, "ngram_range": (1, 2)})
        .fit(TEXTS)
        .model_
    )
    asked = ["", *TEXTS[:6], "unknown river river", "?", ""]
    matrix = model.tfidf_matrix(asked, weighting=weighting).toarray()
    np.testing.assert_allclose(matrix, model.tfidf_dense(asked, weighting=weighting), rtol=1e-6)
