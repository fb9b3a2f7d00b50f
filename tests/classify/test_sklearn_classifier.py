import pickle

import numpy as np
import pytest
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import MultiLabelBinarizer

from tests.classify.tickets import tickets
from wordkiln.sklearn import TextClassifier

TEXTS, LABELS = tickets(120)


@pytest.mark.parametrize("classes", [["d", "c", "b", "a"], [10, 2, -1, 7], [3.0, 1.0, 2.0, 0.0]])
def test_classes_keep_their_type_and_order_the_columns(classes):
    y = np.array(classes * 30)
    estimator = TextClassifier().fit(np.array(TEXTS), y)
    assert estimator.classes_.tolist() == sorted(classes)
    assert (estimator.predict(TEXTS).dtype, estimator.score(TEXTS, y)) == (y.dtype, 1)
    assert log_loss(y, pickle.loads(pickle.dumps(estimator)).predict_proba(TEXTS)) < 0.1


def test_a_grid_search_reaches_the_jobs_params():
    texts, labels = [text + "s" for text in ("flight", "card")] * 6, ["travel", "card"] * 6
    split = [(np.arange(120), np.arange(120, 132))]
    search = GridSearchCV(TextClassifier(), {"params__max_n": [0, 5]}, cv=split, refit=False)
    assert search.fit(TEXTS + texts, LABELS + labels).best_params_ == {"params__max_n": 5}


@pytest.mark.parametrize("sparse", [False, True])
def test_a_matrix_of_labels_gives_a_matrix(sparse):
    sets = [{label, "bank"} if label in ("card", "refund") else {label} for label in LABELS]
    y = MultiLabelBinarizer(sparse_output=sparse).fit_transform(sets)
    found = TextClassifier().fit(TEXTS, y).predict(TEXTS)
    np.testing.assert_array_equal(found, y.toarray() if sparse else y)


def test_a_given_model_is_not_trained_again(intents):
    estimator = TextClassifier(intents).fit(["nothing"], ["card"])
    assert estimator.model_ is intents
    assert estimator.predict(TEXTS).tolist() == LABELS
