"""Rewriting a float32 graph so that its products with weights, and its word table, are int8.

Each token's activations have a scale of their own, so that a text's vector does not depend on the
other texts in its batch. Each column of weights has a scale too:

    x @ W = (round(x / a) @ round(W / w)) * w * a
"""

from copy import deepcopy
from importlib import import_module
from typing import Any

import numpy as np

from wordkiln.encoders.pretrained.graph import MICROSOFT, Graph
from wordkiln.jit.arrays import Array, Floats

_TINY = np.array(1e-20, np.float32)
_ZERO_POINT = np.array(128, np.uint8)
_TABLE_BLOCK_ROWS = 8192


def quantize_columns(weights: Floats) -> tuple[Array, Floats]:
    """Return a matrix as int8, and each column's scale.

    Without VNNI, x86 adds the products of rows 2i and 2i + 1 with unsigned bytes in 16 bits, and
    saturates. No such pair of weights sums to more than 128 here, and 255 * 128 fits, so the
    product is exact on every CPU. That keeps more precision than seven bits for each weight would.
    """
    pairs = weights[: len(weights) - 1 : 2] + weights[1::2]
    largest = np.maximum(np.abs(weights).max(0), np.abs(pairs).max(0, initial=0))
    scales: Floats = np.maximum(largest / np.float32(127), _TINY)
    return np.rint(weights / scales).astype(np.int8), scales


def quantize_rows(table: Floats) -> tuple[Array, Floats]:
    """Return a table as int8, and each row's scale as a column."""
    largest = np.maximum(table.max(1, keepdims=True), -table.min(1, keepdims=True))
    scales: Floats = np.maximum(largest / np.float32(127), _TINY)
    codes = np.empty(table.shape, np.int8)
    for start in range(0, len(table), _TABLE_BLOCK_ROWS):
        block = slice(start, start + _TABLE_BLOCK_ROWS)
        codes[block] = np.rint(table[block] / scales[block])
    return codes, scales


def quantize(graph: Graph) -> None:
    """Rewrite the graph in place."""
    model = graph.model
    if all(opset.domain != MICROSOFT for opset in model.opset_import):
        model.opset_import.append(import_module("onnx").helper.make_opsetid(MICROSOFT, 1))
    nodes = [*map(deepcopy, model.graph.node)]
    del model.graph.node[:]
    activations: dict[str, tuple[str, str]] = {}
    for node in nodes:
        if node.op_type == "MatMul" and (weights := _matrix(graph, node.input[1])) is not None:
            if (values := node.input[0]) not in activations:
                activations[values] = _quantize_tokens(graph, values, len(weights))
            codes, token_scales = activations[values]
            matrix, scales = quantize_columns(weights)
            inputs = codes, matrix, np.array(1, np.float32), scales, _ZERO_POINT
            graph.add(
                "Mul", graph.add("MatMulIntegerToFloat", *inputs, domain=MICROSOFT), token_scales
            )
        elif _looks_up_words(node) and (table := _matrix(graph, node.input[0])) is not None:
            rows, row_scales = (
                graph.add("Gather", each, "input_ids") for each in quantize_rows(table)
            )
            graph.add("Mul", graph.add("Cast", rows, to=1), row_scales)
        else:
            model.graph.node.append(node)
        model.graph.node[-1].output[:] = node.output


def _matrix(graph: Graph, name: str) -> Floats | None:
    array = graph.constants.get(name)
    if array is None or array.ndim != 2 or array.dtype != np.float32:
        return None
    if not np.isfinite([array.min(), array.max()]).all():
        raise ValueError(f"{name} has numbers that are not finite")
    return array


def _looks_up_words(node: Any) -> bool:
    by_row = not any(attribute.i for attribute in node.attribute)
    return bool(node.op_type == "Gather" and node.input[1] == "input_ids" and by_row)


def _quantize_tokens(graph: Graph, values: str, width: int) -> tuple[str, str]:
    """Add the nodes that turn activations into bytes. Return the bytes and each token's scale."""
    add, last = graph.add, np.array([-1], np.int64)
    opset = max(each.version for each in graph.model.opset_import if each.domain in ("", "ai.onnx"))
    high, low = (
        add(operator, values, last) if opset >= 18 else add(operator, values, axes=[-1])
        for operator in ("ReduceMax", "ReduceMin")
    )
    scales = add("Mul", add("Max", high, add("Neg", low), _TINY), np.array(1 / 127, np.float32))
    flat = add("Reshape", scales, last)
    rows = add("Reshape", values, np.array([-1, width], np.int64))
    zero_points = add("Expand", _ZERO_POINT, add("Shape", flat))
    codes = add("QuantizeLinear", rows, flat, zero_points, domain=MICROSOFT, axis=0)
    return add("Reshape", codes, add("Shape", values)), scales
