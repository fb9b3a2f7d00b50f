"""Texts to features, for a scikit-learn pipeline."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from wordkiln.jit.arrays import Array
from wordkiln.model import train
from wordkiln.sklearn.base import JobEstimator


class TextVectorizer(TransformerMixin, JobEstimator):  # type: ignore[misc]
    """Trains a model on the texts, and gives their vectors, or their tf-idf rows as CSR.

    With `model`, which is a model or its folder, `fit` trains nothing. The other keywords are a
    job's fields. The fitted model is `model_`.

    >>> vectorizer = TextVectorizer("tfidf", params={"ngram_range": (1, 2)})
    >>> vectorizer.fit_transform(["the king", "the queen"]).shape
    (2, 5)
    """

    def __init__(self, algorithm: str = "word2vec", model: Any = None, **job: Any) -> None:
        self.algorithm = algorithm
        self.model = model
        self.job = job

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        """Train on the texts `X`.

        >>> len(TextVectorizer("tfidf").fit(["the king", "the queen"]).model_)
        3
        """
        job: dict[str, Any] = {"progress": False} | self.job
        self.model_ = self._given_model() or train(X, self.algorithm, **job)
        self._is_sparse = "tfidf" in self.model_.info()["queries"]
        return self

    def transform(self, X: Any) -> Any:
        """Return a row for each text.

        >>> TextVectorizer(model=model).fit([]).transform(["the king"]).shape
        (1, 4)
        """
        model = self._fitted()
        return model.tfidf_matrix(X) if self._is_sparse else model.embed(X)

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> Any:
        """Fit and then transform, even texts that can be read only once.

        >>> TextVectorizer("tfidf").fit_transform(iter(["the king", "the queen"])).shape
        (2, 3)
        """
        texts = list(X) if isinstance(X, Iterator) else X
        return self.fit(texts).transform(texts)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the term of each column, or a numbered name for each of a vector's dimensions.

        >>> TextVectorizer("tfidf").fit(["the king"]).get_feature_names_out()
        array(['king', 'the'], dtype=object)
        """
        model = self._fitted()
        if self._is_sparse:
            return np.array(list(model), object)
        return np.array([f"textvectorizer{at}" for at in range(model.info()["dim"])], object)
