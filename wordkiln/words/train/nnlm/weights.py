"""The language model's weights: as the kernel lays them out, and as a version stores them."""

import math
from collections.abc import Sequence

import numpy as np

from wordkiln.jit.arrays import Counts, Floats
from wordkiln.storage.folder import StoredVersion
from wordkiln.training.kernels.layers import Layer
from wordkiln.training.kernels.random_rows import add_noise, word_keys
from wordkiln.training.kernels.rows import new_rows
from wordkiln.training.kernels.widths import padded
from wordkiln.vectors.matrices import open_matrix
from wordkiln.words.language_model import Network
from wordkiln.words.spec.nnlm import NnlmParams
from wordkiln.words.train.kernels.nnlm import Layers

_INPUT_BOUND = 0.1
# AdaGrad's initial accumulators. Without them, a tiny first gradient would cause a full step.
_FIRST_SQUARES = {"inputs": 0.1, "hidden": 10.0, "outputs": 0.1}
# Every example moves the hidden layer, so it needs the shortest steps.
_RATE_SCALES = {"inputs": 1.0, "hidden": 0.1, "outputs": 0.5}


def new_layers(words: Sequence[str], counts: Counts, params: NnlmParams) -> Layers:
    """An untrained network, which predicts each word by its count. Input row 0 is the boundary."""
    x_width = params.window * padded(params.dim) + 1
    shapes = {
        "inputs": (1 + len(counts), params.dim),
        "hidden": (params.hidden, x_width),
        "outputs": (len(counts), params.hidden + 1),
    }
    layers = Layers._make(
        Layer(
            new_rows(*shape),
            np.full(shape[0], _FIRST_SQUARES[name], np.float32),
            _RATE_SCALES[name],
        )
        for name, shape in shapes.items()
    )
    network = as_network(layers, params)
    add_noise(layers.inputs.rows, params.dim, word_keys(["", *words]), _INPUT_BOUND, params.seed)
    random = np.random.default_rng(params.seed)
    # Near words start with the largest weights, which a short text could not teach in time.
    for distance, weights in enumerate(network.hidden_weights[::-1], 1):
        weights[...] = (
            random.uniform(-1, 1, weights.shape) * math.sqrt(3 / params.dim) / distance**2
        )
    network.output_biases[:] = np.log((counts + 1) / (counts + 1).sum())
    return layers


def as_network(layers: Layers, params: NnlmParams) -> Network:
    """Views of the layers, without their padding."""
    inputs, hidden, outputs = (layer.rows for layer in layers)
    bias = params.window * inputs.shape[1]
    by_place = hidden[:, :bias].reshape(params.hidden, params.window, -1).transpose(1, 0, 2)
    return Network(
        vectors=inputs[1:, : params.dim],
        boundary=inputs[0, : params.dim],
        hidden_weights=by_place[..., : params.dim],
        hidden_biases=hidden[:, bias],
        output_weights=outputs[:, : params.hidden],
        output_biases=outputs[:, params.hidden],
    )


def squares(layers: Layers) -> dict[str, Floats]:
    """Return AdaGrad's accumulators. A version keeps them, so fine-tuning spares common words."""
    return {f"{name}_squares": layer.squares for name, layer in layers._asdict().items()}


def copy_base_weights(layers: Layers, params: NnlmParams, base: StoredVersion) -> None:
    """Copy a base's weights in. Its words come first, so each array is the start of the new one."""
    for name, array in (as_network(layers, params)._asdict() | squares(layers)).items():
        stored = open_matrix(name, base.arrays)
        array[: len(stored)] = stored
