"""scikit-learn estimators. They need the extra `wordkiln[sklearn]`."""

from wordkiln.runtime.extras import import_extra

import_extra("sklearn", "sklearn", "wordkiln.sklearn")

from wordkiln.sklearn.classifier import TextClassifier  # noqa: E402
from wordkiln.sklearn.vectorizer import TextVectorizer  # noqa: E402

__all__ = ["TextClassifier", "TextVectorizer"]
