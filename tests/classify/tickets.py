"""Made-up support messages, in which a few words tell the label and the rest are noise."""

import csv
import io

import numpy as np

CUES = {
    "card": ["card", "plastic", "chip", "contactless"],
    "refund": ["refund", "money", "reimburse", "chargeback"],
    "login": ["password", "login", "locked", "username"],
    "travel": ["abroad", "flight", "currency", "holiday"],
}
FILLERS = [
    "my",
    "the",
    "a",
    "is",
    "not",
    "please",
    "help",
    "with",
    "today",
    "again",
    "why",
    "how",
    "can",
    "you",
    "it",
    "was",
    "still",
    "yet",
]


def tickets(size, labels=tuple(CUES), seed=0, noise=0.0):
    """Texts and labels. A share `noise` of the texts has another label's words."""
    random, texts, given = np.random.default_rng(seed), [], []
    for row in range(size):
        label = labels[row % len(labels)]
        topic = random.choice(labels) if random.random() < noise else label
        words = [*random.choice(CUES[topic], 2), *random.choice(FILLERS, 5)]
        texts.append(" ".join(random.permutation(words)))
        given.append(label)
    return texts, given


def as_csv(texts, labels, header=("text", "label")):
    file = io.StringIO()
    csv.writer(file).writerows([header, *zip(texts, labels, strict=True)])
    return file.getvalue()


def best(model, texts):
    return [found[0].label if found else None for found in model.classify(texts)]
