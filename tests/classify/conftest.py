import pytest

import wordkiln
from tests.classify.tickets import CUES, tickets


@pytest.fixture(scope="session")
def intents():
    texts, labels = tickets(400)
    return wordkiln.train(texts, "classifier", labels=labels)


@pytest.fixture(scope="session")
def synonyms(tmp_path_factory):
    """Word vectors in which each label's cues are close together."""
    lines = [
        f"{word} {' '.join(str(int(axis == topic) + 0.01 * place) for axis in range(5))}"
        for topic, words in enumerate(CUES.values())
        for place, word in enumerate(words)
    ]
    path = tmp_path_factory.mktemp("synonyms") / "vectors.txt"
    path.write_text("\n".join(lines))
    return wordkiln.load(path)
