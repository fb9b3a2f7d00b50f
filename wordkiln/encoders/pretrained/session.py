"""Running a stored graph on ONNX Runtime."""

import os
from collections.abc import Sequence
from importlib import import_module
from itertools import groupby
from typing import Any

import numpy as np

from wordkiln.encoders.pretrained.graph import GROUP_SHAPES, GROUP_SIZES, is_external, parse, parts
from wordkiln.encoders.pretrained.libraries import explaining, onnx_runtime, unsupported
from wordkiln.encoders.pretrained.stored import GRAPH
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array, Arrays, Floats, Ids
from wordkiln.runtime.forks import fork_safe_lock

_INPUTS = (
    "input_ids",
    "attention_mask",
    "token_type_ids",
    "position_ids",
    GROUP_SIZES,
    GROUP_SHAPES,
)
_BATCH_SCALED = ("DynamicQuantizeLinear", "DynamicQuantizeMatMul")
# On a CPU, these fused operators are several times slower than their parts.
_SLOW_FUSIONS = ["SkipLayerNormFusion"]


class Session:
    """A stored graph, checked and loaded. It runs on the caller's thread, without the GIL."""

    def __init__(self, arrays: Arrays, output: str, *, pooled: bool) -> None:
        onnx = import_module("onnx")
        self._output, self._pooled = output, pooled
        model = parse(arrays[GRAPH].tobytes())
        if any(map(is_external, parts(model, "TensorProto"))):
            raise InvalidInput("The encoder's stored graph refers to a file. Publish it again.")
        names = [each.name for each in (*model.graph.input, *model.graph.initializer)]
        if len(set(names)) < len(names):
            raise ValueError("two of its inputs or constants have one name")
        nodes = [*parts(model, "NodeProto")]
        # A graph that was quantised elsewhere takes one scale from a whole batch.
        self._alone = any(node.op_type in _BATCH_SCALED for node in nodes)
        computed = {name for node in nodes for name in node.input[node.op_type == "Gather" :]}
        self._types: dict[str, np.dtype[Any]] = {}
        self._weights: dict[str, Array] = {}
        # A table that is only looked up stays an input, so that it is never copied from its file.
        self._tables: dict[str, Array] = {}
        for each in [*model.graph.input]:
            name, kind = each.name, each.type.tensor_type.elem_type
            if name in _INPUTS:
                self._types[name] = onnx.helper.tensor_dtype_to_np_dtype(kind)
            elif name not in arrays:
                raise unsupported(f"takes the input {name}")
            elif name not in computed:
                self._tables[name] = arrays[name]
            else:
                self._weights[name] = arrays[name]
                # ONNX Runtime fills this placeholder from memory before it looks for any file.
                tensor = model.graph.initializer.add(name=name, data_type=kind, data_location=1)
                tensor.dims.extend(arrays[name].shape)
                tensor.external_data.add(key="location", value="memory")
                model.graph.input.remove(each)
        self.weight_count = sum(array.size for array in self._weights.values())
        self._model = model.SerializeToString()
        self._lock = fork_safe_lock()
        self._sessions: dict[int, Any] = {}
        self._session()

    def can_batch(self, length: int, other: int) -> bool:
        """Return whether texts of two lengths can share a batch and leave each other unchanged."""
        return not self._alone and (length == other or GROUP_SIZES in self._types)

    def run(self, texts: Sequence[Ids]) -> list[Floats]:
        """Return each text's output: one vector if the graph pools, or else one for each token."""
        lengths = [*map(len, texts)]
        ids = np.concatenate(texts)[None] if GROUP_SIZES in self._types else np.stack(texts)
        shapes = np.array([(len([*group]), length, -1) for length, group in groupby(lengths)])
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape)[1],
            GROUP_SIZES: shapes[:, 0] * shapes[:, 1],
            GROUP_SHAPES: shapes,
        }
        with explaining("graph failed on its tokenizer's tokens"):
            inputs = {name: known[name].astype(kind) for name, kind in self._types.items()}
            [result] = self._session().run([self._output], inputs | self._tables)
            output = np.asarray(result, np.float32)
        if output.shape[:-1] != ((len(texts),) if self._pooled else ids.shape):
            raise unsupported(f"answers tokens of shape {ids.shape} with the shape {output.shape}")
        if self._pooled:
            return [*output]
        return np.split(output.reshape(ids.size, -1), np.cumsum(lengths)[:-1])

    def _session(self) -> Any:
        """Return this process's session. One that a fork copied may hold another thread's lock."""
        with self._lock:
            if (process := os.getpid()) not in self._sessions:
                self._sessions[process] = self._load()
            return self._sessions[process]

    def _load(self) -> Any:
        runtime = onnx_runtime()
        options = runtime.SessionOptions()
        # A batch to each core is faster than all cores on each batch, and starts no thread.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 4
        options.add_session_config_entry("session.load_model_format", "ONNX")
        values = [*map(runtime.OrtValue.ortvalue_from_numpy, self._weights.values())]
        if values:
            options.add_external_initializers([*self._weights], values)
        return runtime.InferenceSession(
            self._model,
            options,
            ["CPUExecutionProvider"],
            enable_fallback=False,
            disabled_optimizers=_SLOW_FUSIONS,
        )
