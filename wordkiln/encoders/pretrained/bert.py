"""Building the ONNX graph of a BERT, RoBERTa or XLM-R model from its weights.

A batch is one row of all its texts' tokens, with no padding and no mask. Only attention and the
positions are computed for each length apart, and a text's vector is the same in any batch.
"""

from importlib import import_module
from typing import Any

import numpy as np

from wordkiln.encoders.pretrained.graph import GROUP_SHAPES, GROUP_SIZES, MICROSOFT, Graph
from wordkiln.encoders.pretrained.stored import Precision
from wordkiln.encoders.pretrained.weights import Weights
from wordkiln.jit.arrays import Array, Floats

_MODEL_TYPES = ("bert", "roberta", "xlm-roberta", "camembert")
_POSITIONS_FOLLOW_PADDING = (*_MODEL_TYPES[1:], "mpnet")
_ACTIVATIONS = ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu")
_FLOAT, _INT64 = 1, 7
_WORDS = "embeddings.word_embeddings.weight"


def obstacle(config: dict[str, Any]) -> str | None:
    """Return what prevents building a graph for the model with this `config.json`, if anything."""
    if config.get("auto_map"):
        return "remote code (auto_map)"
    if config.get("model_type") not in _MODEL_TYPES:
        return f"the architecture {config.get('model_type')!r}"
    if config.get("hidden_act", "gelu") not in _ACTIVATIONS:
        return f"the activation {config['hidden_act']!r}"
    if config.get("position_embedding_type") not in (None, "absolute"):
        return f"the position embeddings {config['position_embedding_type']!r}"
    flags = ("is_decoder", "pruned_heads", "quantization_config")
    return next((f"the setting {flag}" for flag in flags if config.get(flag)), None)


def first_position(config: dict[str, Any]) -> int:
    """Return the row of the position table that a text's first token takes."""
    follows = config.get("model_type") in _POSITIONS_FOLLOW_PADDING
    return int(config.get("pad_token_id", 1)) + 1 if follows else 0


def build_graph(config: dict[str, Any], weights: Weights, precision: Precision) -> Graph:
    """Return a float32 graph from `input_ids` and the batch's groups to `last_hidden_state`."""
    builder = _Builder(config, weights, precision)
    hidden = builder.embeddings()
    for layer in range(config["num_hidden_layers"]):
        hidden = builder.attention(hidden, f"encoder.layer.{layer}.attention")
        hidden = builder.feed_forward(hidden, f"encoder.layer.{layer}")
    builder.graph.model.graph.node[-1].output[0] = "last_hidden_state"
    return builder.graph


def _empty_graph() -> Graph:
    onnx = import_module("onnx")
    helper, types = onnx.helper, onnx.TensorProto
    ids = helper.make_tensor_value_info("input_ids", types.INT64, [1, "tokens"])
    sizes = helper.make_tensor_value_info(GROUP_SIZES, types.INT64, ["groups"])
    shapes = helper.make_tensor_value_info(GROUP_SHAPES, types.INT64, ["groups", 3])
    states = helper.make_tensor_value_info("last_hidden_state", types.FLOAT, None)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)]
    graph = helper.make_graph([], "encoder", [ids, sizes, shapes], [states])
    return Graph(helper.make_model(graph, opset_imports=opsets, ir_version=8))


class _Builder:
    def __init__(self, config: dict[str, Any], weights: Weights, precision: Precision) -> None:
        self.graph = _empty_graph()
        self._add = self.graph.add
        self._config, self._weights, self._precision = config, weights, precision
        self._shapes = self._add("SplitToSequence", GROUP_SHAPES, keepdims=0)
        self._width: int = config["hidden_size"]
        # A model that was saved with a head has a prefix, such as "bert.", on every name.
        prefixes = (name.removesuffix(_WORDS) for name in weights.names if name.endswith(_WORDS))
        self._prefix = min(prefixes, key=len, default="")

    def embeddings(self) -> str:
        add, width = self._add, self._width
        rows = self._config["max_position_embeddings"]
        positions = self._read("embeddings.position_embeddings.weight", rows, width)
        token_type = self._read("embeddings.token_type_embeddings.weight", None, width)[0]
        # RoBERTa counts on from its padding token's id, and skips that token even inside a text.
        padding = np.array(first_position(self._config) - 1, np.int64)
        counted = add("Cast", add("Not", add("Equal", "input_ids", padding)), to=_INT64)
        counts = self._per_text("CumSum", [counted], np.array(1, np.int64), _INT64, [1, -1])
        placed = add(
            "Gather", positions + token_type, add("Add", add("Mul", counts, counted), padding)
        )
        words = add("Gather", self._read(_WORDS, None, width), "input_ids")
        return self._add_and_norm(words, placed, "embeddings")

    def attention(self, hidden: str, name: str) -> str:
        width, heads = self._width, self._config["num_attention_heads"]
        roles = [f"{name}.self.{role}" for role in ("query", "key", "value")]
        products = [self._product(hidden, role, width, width) for role in roles]
        bias = np.concatenate([self._read(f"{role}.bias", width) for role in roles])
        mixed = self._per_text(
            "MultiHeadAttention",
            products,
            bias,
            _FLOAT,
            [1, -1, width],
            domain=MICROSOFT,
            num_heads=heads,
        )
        return self._output(mixed, hidden, f"{name}.output", width)

    def feed_forward(self, hidden: str, name: str) -> str:
        inner = self._config["intermediate_size"]
        activation = self._config.get("hidden_act", "gelu")
        product = self._product(hidden, f"{name}.intermediate.dense", self._width, inner)
        bias = self._read(f"{name}.intermediate.dense.bias", inner)
        if activation == "relu":
            active = self._add("Relu", self._add("Add", product, bias))
        else:
            # The tanh form takes half the time, and its error is far below that of quantising.
            exact = activation == "gelu" and self._precision == "float32"
            active = self._add("BiasGelu" if exact else "FastGelu", product, bias, domain=MICROSOFT)
        return self._output(active, hidden, f"{name}.output", inner)

    def _per_text(
        self,
        operator: str,
        inputs: list[str],
        constant: Array,
        kind: int,
        row: list[int],
        **attributes: Any,
    ) -> str:
        """Apply an operator to each group as a batch of texts. `row` is the result's shape."""
        graph, helper = self.graph, import_module("onnx").helper
        groups = [graph.add("SplitToSequence", each, GROUP_SIZES, axis=1) for each in inputs]
        shape, *names = (graph.new_name() for _ in range(len(inputs) + 1))
        nodes = graph.model.graph.node
        start = len(nodes)
        texts = [graph.add("Reshape", name, shape) for name in names]
        result = graph.add(
            "Reshape", graph.add(operator, *texts, constant, **attributes), np.array(row, np.int64)
        )
        typed = helper.make_tensor_value_info
        arguments = [typed(shape, _INT64, None), *(typed(name, kind, None) for name in names)]
        # The nodes that were just added move into the body, which runs once for each group.
        body = helper.make_graph(nodes[start:], operator, arguments, [typed(result, kind, None)])
        del nodes[start:]
        results = graph.add("SequenceMap", self._shapes, *groups, body=body)
        return graph.add("ConcatFromSequence", results, axis=1)

    def _output(self, values: str, residual: str, name: str, inputs: int) -> str:
        product = self._product(values, f"{name}.dense", inputs, self._width)
        biased = self._add("Add", product, self._read(f"{name}.dense.bias", self._width))
        return self._add_and_norm(biased, residual, name)

    def _product(self, values: str, name: str, inputs: int, outputs: int) -> str:
        return self._add("MatMul", values, self._read(f"{name}.weight", outputs, inputs).T)

    def _add_and_norm(self, first: str, second: str, name: str) -> str:
        # The first BERT checkpoints have TensorFlow's names.
        old = f"{self._prefix}{name}.LayerNorm.gamma" in self._weights.names
        keys = ("gamma", "beta") if old else ("weight", "bias")
        scale, bias = (self._read(f"{name}.LayerNorm.{key}", self._width) for key in keys)
        epsilon = float(self._config.get("layer_norm_eps", 1e-12))
        total = self._add("Add", first, second)
        return self._add("LayerNormalization", total, scale, bias, epsilon=epsilon)

    def _read(self, name: str, *shape: int | None) -> Floats:
        return self._weights.read(self._prefix + name, *shape)
