import pytest

import wordkiln
from tests.encoders.distill.teachers import sentences, write_teacher


@pytest.fixture(scope="session")
def teacher(tmp_path_factory):
    return write_teacher(tmp_path_factory.mktemp("teachers") / "tiny")


@pytest.fixture(scope="session")
def distil(teacher):
    """Keywords are parameters, and `job` has the other fields."""

    def train(texts=None, job=None, **params):
        params = {"teacher": teacher} | params
        return wordkiln.train(texts or sentences(300), "distill", params=params, **(job or {}))

    return train


@pytest.fixture(scope="session")
def model(distil):
    return distil()
