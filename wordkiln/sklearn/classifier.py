"""A text classifier for scikit-learn."""

from collections.abc import Iterable
from typing import Any, Self, cast

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from wordkiln.classify.train.label_names import label_key
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array
from wordkiln.model import AnyModel, train
from wordkiln.sklearn.base import JobEstimator


class TextClassifier(ClassifierMixin, JobEstimator):  # type: ignore[misc]
    """Trains a classifier on texts. `y` has a class for each, or is a 0/1 matrix of several.

    With `model`, which is a classifier or its folder, `fit` trains nothing. The other keywords are
    a job's fields. The fitted model is `model_`.

    >>> texts = ["a red wine", "a dry wine", "a hot tea", "a mint tea"]
    >>> TextClassifier(params={"cost": 1}).fit(texts, [0, 0, 1, 1]).predict(["iced tea"])
    array([1])
    """

    def __init__(self, model: Any = None, **job: Any) -> None:
        self.model = model
        self.job = job

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Learn the classes `y` of the texts `X`.

        >>> texts = ["a red wine", "a dry wine", "a hot tea", "a mint tea"]
        >>> TextClassifier().fit(texts, ["bar", "bar", "cafe", "cafe"]).classes_.tolist()
        ['bar', 'cafe']
        """
        model = self._given_model()
        job: dict[str, Any] = {"progress": False} | self.job
        if y is None and model is None:
            raise InvalidInput("fit needs y, a class for each text, unless there is a model.")
        classes, labels = ({}, []) if y is None else _classes_and_labels(y)
        self._is_matrix = bool(labels) and isinstance(labels[0], list)
        if self._is_matrix:
            job["params"] = {"multi_label": True} | (job.get("params") or {})
        self.model_ = model or cast(AnyModel, train(X, "classifier", labels=labels, **job))
        # The model spells a label one way, which may not be y's: it has `1` for `1.0`.
        spelled = {label_key(name): name for name in classes}
        names = [
            name if name in classes else spelled.get(label_key(name), name)
            for name, *_ in self.model_.labels()
        ]
        if not classes.keys() >= set(names):  # A given model or a base has labels that y lacks.
            self._is_matrix, kind = False, type(next(iter(classes.values()), ""))
            classes = _as_kind(kind, [*classes, *names])
        self.classes_ = np.array(list(classes.values()))
        places = {name: place for place, name in enumerate(classes)}
        self._columns = [places[name] for name in names]
        return self

    def predict_proba(self, X: Any) -> Array:
        """Return a row for each text, with a calibrated probability for each of `classes_`.

        >>> texts = ["a red wine", "a dry wine", "a hot tea", "a mint tea"]
        >>> TextClassifier().fit(texts, [0, 0, 1, 1]).predict_proba(["zzz"])
        array([[0.5, 0.5]])
        """
        found = self._fitted().probabilities(X)
        probabilities = np.zeros((len(found), len(self.classes_)))
        probabilities[:, self._columns] = found
        if not self._is_matrix:  # scikit-learn's metrics want sums of 1 to float64's precision.
            probabilities /= probabilities.sum(axis=1, keepdims=True).clip(min=1e-300)
        return probabilities

    def predict(self, X: Any) -> Array:
        """Return each text's likeliest class, or, if `y` was a matrix, those that reach 0.5.

        >>> texts = ["a red wine", "a dry wine", "a hot tea", "a mint tea"]
        >>> TextClassifier().fit(texts, [[1, 0], [1, 0], [0, 1], [0, 1]]).predict(["hot tea"])
        array([[0, 1]])
        """
        probabilities = self.predict_proba(X)
        if self._is_matrix:
            return (probabilities >= 0.5).astype(int)
        return np.asarray(self.classes_[probabilities.argmax(axis=1)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _classes_and_labels(y: Any) -> tuple[dict[str, Any], list[Any]]:
    """Return the sorted classes by the labels that stand for them, and each text's label or
    labels."""
    check_classification_targets(y := y.toarray() if sparse.issparse(y) else y)
    y = np.asarray(y)
    if y.ndim == 2 and y.shape[1] > 1:
        if not np.isin(y, (0, 1)).all():
            raise InvalidInput("A matrix y must hold only 0 and 1; use MultiLabelBinarizer.")
        classes = {str(column): column for column in range(y.shape[1])}
        return classes, [list(map(str, np.flatnonzero(row))) for row in y]
    return {str(each): each for each in np.unique(y).tolist()}, list(map(str, y.ravel().tolist()))


def _as_kind(kind: type, labels: list[str]) -> dict[str, Any]:
    """Sorted classes, as whole numbers if y's are and all of these labels spell one."""
    if kind is int and all(label.removeprefix("-").isdecimal() for label in labels):
        return {label: int(label) for label in sorted(labels, key=int)}
    return {label: label for label in sorted(labels)}
