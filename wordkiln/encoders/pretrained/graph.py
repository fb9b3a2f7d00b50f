"""ONNX graphs whose weights are kept apart as arrays, and the check that makes one safe to load."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np

from wordkiln.encoders.pretrained.libraries import unsupported
from wordkiln.encoders.pretrained.stored import GRAPH
from wordkiln.jit.arrays import Array

MICROSOFT = "com.microsoft"
GROUP_SIZES, GROUP_SHAPES = "group_sizes", "group_shapes"
"""The inputs of a graph that takes a batch as one row of tokens.

A group is a run of texts of one length. Its size is its number of tokens, and its shape is
(texts, length, -1).
"""

# ONNX Runtime's other operators include some that open files.
_MICROSOFT_OPERATORS = {
    *("Attention", "MultiHeadAttention", "QAttention", "GroupQueryAttention", "RotaryEmbedding"),
    *("BiasGelu", "FastGelu", "Gelu", "QuickGelu", "FusedMatMul", "FusedGemm"),
    *("EmbedLayerNormalization", "QEmbedLayerNormalization"),
    *("SkipLayerNormalization", "SkipSimplifiedLayerNormalization"),
    *("QuantizeLinear", "DequantizeLinear", "DynamicQuantizeMatMul"),
    *("MatMulIntegerToFloat", "MatMulNBits"),
}
# A loop need never end, and a random operator would give one text many vectors.
_REFUSED_PREFIXES = ("Loop", "Scan", "Random", "Multinomial", "Bernoulli", "ImageDecoder")
_MAX_INLINE_SIZE = 256


@dataclass
class Graph:
    """An ONNX `ModelProto` with no initialisers, and the constants that its nodes name."""

    model: Any
    constants: dict[str, Array] = field(default_factory=dict)
    _count: int = 0

    def add(self, operator: str, *inputs: str | Array, domain: str = "", **attributes: Any) -> str:
        """Append a node, and return the name of its output. An array becomes a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = self.new_name()
        helper = import_module("onnx").helper
        node = helper.make_node(operator, names, [output], domain=domain, **attributes)
        self.model.graph.node.append(node)
        return output

    def constant(self, array: Array) -> str:
        self.constants[name := self.new_name()] = array
        return name

    def to_arrays(self) -> dict[str, Array]:
        """Return the stored form, in which each large constant is an input and an array."""
        onnx = import_module("onnx")
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        nodes = [*parts(model, "NodeProto")]
        used = {name for node in nodes for name in node.input}
        arrays: dict[str, Array] = {}
        renamed = {}
        for name in sorted(used & self.constants.keys()):
            array = self.constants[name]
            if array.size <= _MAX_INLINE_SIZE:
                model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
                continue
            renamed[name] = key = f"weight_{len(arrays)}"
            arrays[key] = np.ascontiguousarray(array)
            kind = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            model.graph.input.append(onnx.helper.make_tensor_value_info(key, kind, array.shape))
        for node in nodes:
            node.input[:] = [renamed.get(name, name) for name in node.input]
        return {
            GRAPH: np.frombuffer(model.SerializeToString(deterministic=True), np.uint8)
        } | arrays

    def new_name(self) -> str:
        self._count += 1
        return f"wordkiln/{self._count}"


def parts(message: Any, kind: str) -> Iterator[Any]:
    """Yield every message of the named type within a protocol buffer, at any depth."""
    if message.DESCRIPTOR.name == kind:
        yield message
    # Listing a tensor's fields would copy its data.
    if message.DESCRIPTOR.name != "TensorProto":
        for descriptor, value in message.ListFields():
            if descriptor.message_type:
                for child in [value] if hasattr(value, "ListFields") else value:
                    yield from parts(child, kind)


def parse(data: bytes) -> Any:
    """Return the `ModelProto`, if it has only operators that are known to be harmless."""
    model = import_module("onnx").ModelProto.FromString(data)
    model.DiscardUnknownFields()
    if model.functions:
        raise unsupported(f"defines the operator {model.functions[0].name}")
    for node in parts(model, "NodeProto"):
        standard = node.domain in ("", "ai.onnx") and not node.op_type.startswith(_REFUSED_PREFIXES)
        if not (standard or (node.domain == MICROSOFT and node.op_type in _MICROSOFT_OPERATORS)):
            raise unsupported(f"uses the operator {node.domain or 'ai.onnx'}.{node.op_type}")
    return model


def is_external(tensor: Any) -> bool:
    """Return whether a `TensorProto` refers to a file."""
    return bool(tensor.data_location or tensor.external_data)
