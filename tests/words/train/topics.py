"""A corpus whose right answer is known: each line keeps to the words of one topic."""

import random

import numpy as np

from wordkiln.vectors.embeddings import Embeddings

TOPICS = [
    ["cat", "dog", "horse", "sheep", "goat", "cow", "pig", "hen"],
    ["oak", "elm", "pine", "birch", "ash", "yew", "fir", "beech"],
    ["red", "blue", "green", "pink", "grey", "brown", "white", "black"],
    ["猫", "狗", "马", "羊", "牛", "猪", "鸡", "鸭"],
]


def topic_text(topics=TOPICS, lines=1200):
    draw = random.Random(0)
    return "".join(" ".join(draw.choices(draw.choice(topics), k=12)) + "\n" for _ in range(lines))


def vectors_of(version, words):
    embeddings = Embeddings.from_version(version)
    return np.array([embeddings.vectors[embeddings.row(word)] for word in words])


def topics_are_apart(version, topics=TOPICS):
    """Whether each word is nearer to all of its own topic than to any word of another."""
    vectors = vectors_of(version, [word for topic in topics for word in topic])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    labels = np.repeat(range(len(topics)), [len(topic) for topic in topics])
    same, cosines = labels[:, None] == labels, vectors @ vectors.T
    return (np.where(same, cosines, 1).min(1) > np.where(same, -1, cosines).max(1)).all()
