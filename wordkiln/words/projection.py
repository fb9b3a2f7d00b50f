"""Queries on a group of words: which does not belong, and where each lies on a few axes."""

from collections.abc import Sequence

import numpy as np

from wordkiln.core.queries.fields import Missing
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Floats
from wordkiln.runtime.pacing import paced
from wordkiln.vectors.embeddings import Embeddings
from wordkiln.vectors.geometry import unit_rows
from wordkiln.words.lookup import find_word, unit
from wordkiln.words.queries.groups import Axis
from wordkiln.words.results import OddOneOut, Point

_AT_ONCE = 1024


def odd_one_out(embeddings: Embeddings, words: Sequence[str], missing: Missing) -> OddOneOut:
    """Return the word with the lowest cosine to the mean of the group's unit vectors."""
    places, units = _known(embeddings, words, missing, "words")
    if len(places) < 2:
        raise InvalidInput("Give at least two words that the model knows.", param="words")
    cosines = (units @ unit(units.sum(axis=0))).clip(-1, 1)
    scores = dict(zip(places, cosines.tolist(), strict=True))
    return OddOneOut(words[places[cosines.argmin()]], list(map(scores.get, range(len(words)))))


def project(
    embeddings: Embeddings,
    words: Sequence[str],
    axes: Sequence[Axis] | None,
    dimensions: int,
    missing: Missing,
) -> list[Point]:
    """Return each word's cosine with each axis, or its place on the group's principal
    components."""
    places, units = _known(embeddings, words, missing, "words")
    if axes:
        coordinates = units @ np.array([_direction(embeddings, axis) for axis in axes]).T
    else:
        coordinates = _principal_coordinates(units, dimensions)
    rows = (row for some in paced(len(places), _AT_ONCE) for row in coordinates[some].tolist())
    found = dict(zip(places, rows, strict=True))
    return [Point(word, found.get(place)) for place, word in enumerate(words)]


def _known(
    embeddings: Embeddings, words: Sequence[str], missing: Missing, param: str
) -> tuple[list[int], Floats]:
    """Return the positions of the words that have vectors, and their unit vectors."""
    places, units = list[int](), np.empty((len(words), embeddings.dim), np.float32)
    for some in paced(len(words), _AT_ONCE):
        first = len(places)
        for place in range(some.start, some.stop):
            if entry := find_word(embeddings, words[place], missing, param):
                units[len(places)] = entry.vector
                places.append(place)
        units[first : len(places)] = unit_rows(units[first : len(places)])
    return places, units[: len(places)]


def _direction(embeddings: Embeddings, axis: Axis) -> Floats:
    if len(axis) != 2 or not all(end and not isinstance(end, str) for end in axis):
        raise InvalidInput('An axis is two lists of words: [["man"], ["woman"]].', param="axes")
    low, high = (_known(embeddings, end, "error", "axes")[1].mean(axis=0) for end in axis)
    if np.allclose(low, high, rtol=0, atol=1e-6):
        raise InvalidInput("An axis has the same words at both ends; change one.", param="axes")
    return unit(high - low)


def _principal_coordinates(units: Floats, dimensions: int) -> Array:
    """Return the PCA coordinates, with zeros for components that a small group lacks."""
    coordinates = np.zeros((len(units), dimensions))
    if len(units) > 1:
        mean = units.mean(axis=0, dtype=np.float64)
        components = _components(units, mean)[:dimensions]
        # A component's sign is arbitrary; fixing it keeps a plot from flipping between calls.
        peaks = components[np.arange(len(components)), np.abs(components).argmax(axis=1)]
        for some in paced(len(units), _AT_ONCE):
            centred = units[some] - mean
            coordinates[some, : len(components)] = centred @ components.T * np.sign(peaks)
    return coordinates


def _components(units: Floats, mean: Array) -> Array:
    """Return the principal components, by falling variance. Many rows use their scatter matrix."""
    count, dim = units.shape
    if count <= dim:
        return np.linalg.svd(units - mean, full_matrices=False).Vh
    scatter = np.zeros((dim, dim))
    for some in paced(count, _AT_ONCE):
        centred = units[some] - mean
        scatter += centred.T @ centred
    return np.linalg.eigh(scatter).eigenvectors.T[::-1]
