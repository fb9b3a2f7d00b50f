"""Small models whose right answers can be worked out by hand."""

from tests.harness.publishing import publish

# The dimensions are: royal, female, human, other.
WORDS = {
    "the": [0.1, 0.1, 0.1, 1],
    "king": [1, 0, 1, 0],
    "queen": [1, 1, 1, 0],
    "man": [0, 0, 1, 0],
    "woman": [0, 1, 1, 0],
    "prince": [0.8, 0, 1, 0.1],
    "river": [0, 0, -0.5, 1],
    "city": [0.1, 0, -0.2, 1],
    "new_york": [0.2, 0, -0.2, 1],
    "nothing": [0, 0, 0, 0],
    "rounded": [2, 2, 1, 0],
    "Tea": [-1, 0, 0, 0],
    "tea": [0, -1, 0, 0],
    "milk": [1, -2, 0, 0],
    "km/h": [-1, 0, 0, 1],
    "c#": [-1, 0, 0, 2],
    "c": [-1, 0, 0, 3],
    "c++": [-1, 0, 0, 4],
    "5%": [-1, 0, 0, 5],
    "?": [-1, 0, 0, 6],
    "国王": [1, 0, 0.9, -0.3],
}
TEXT = "the king and the queen of the city\na man and a woman by the river\n" * 30


def vector_file(vectors):
    lines = (" ".join([word, *map(str, vector)]) for word, vector in vectors.items())
    return "\n".join(lines) + "\n"


def publish_vectors(build_model, settings, model, vectors=WORDS, alias="live"):
    version = build_model(vector_file(vectors), "import", params={"format": "glove"})
    return publish(settings, version.folder, model, alias)
