"""Small models with known answers, for the tests of the client, the commands and the console."""

import pytest

from tests.harness.processes import wait_for
from tests.harness.publishing import publish

MARKUP = "<script>alert(1)</script>"

# The columns: royal, male, female, water, music, Chinese.
WORDS = f"""\
king 1 1 0 0 0 0
man 0 1 0 0.1 0 0
woman 0 0 1 0.1 0 0
queen 1 0 1 0 0 0
kingdom 1 0.5 0 0.1 0 0
river 0 0 0 1 0 0
lake 0.1 0 0 1 0 0
piano 0 0 0 0 1 0
violin 0 0 0.1 0 1 0
km/h 0 0.3 0 1 0.3 0
it's 0 0.2 0.2 0.5 0.2 0
{MARKUP} 0 0 0 0.2 1 0
国王 1 1 0 0 0 2
男人 0 1 0 0 0 2
女人 0 0 1 0 0 2
女王 1 0 1 0 0 2
"""
LATER_WORDS = WORDS.replace("lake 0.1 0 0 1 0 0", "flute 0 0.1 0 0 1 0").replace(
    "river 0 0 0 1 0 0", "river 1 0 0 0 0 0.1"
)
DOCUMENTS = [
    "the king rules the kingdom",
    "the queen plays the piano",
    "the river feeds the lake",
    "国王喜欢音乐",
]
SLOW = {"epochs": 10_000, "dim": 100, "threads": 1, "sample": 0, "min_count": 1}
"""Parameters that keep a job training until it is cancelled."""


@pytest.fixture(scope="session")
def samples(build_model):
    return {
        "words": build_model(WORDS, "import"),
        "later": build_model(LATER_WORDS, "import"),
        "documents": build_model("\n".join(DOCUMENTS), "tfidf"),
    }


@pytest.fixture(scope="session")
def stock(service, samples):
    """stock(model, "words", "later") serves those samples as the versions of a new model."""

    def serve(model, *kinds):
        for kind in kinds:
            number = publish(service.settings, samples[kind].folder, model)
        wait_for(
            lambda: service.client.get(f"/v1/models/{model}").json().get("version") == number,
            f"{model} to be served",
        )
        return model

    return serve
