import numpy as np
import pytest


@pytest.fixture(scope="session")
def sentences():
    """Text in which the last word follows from the word three places before it."""

    def write(endings, lines=2000):
        subjects = np.random.default_rng(0).choice(list(endings), lines)
        return "".join(f"the {subject} likes to {endings[subject]}\n" for subject in subjects)

    return write


@pytest.fixture(scope="session")
def animals(sentences):
    return sentences({"dog": "bark", "cat": "purr", "cow": "graze", "fish": "swim"})
