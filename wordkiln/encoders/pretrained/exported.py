"""Reading an encoder that was exported to ONNX, perhaps with its weights in other files."""

from importlib import import_module
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from wordkiln.encoders.pretrained.folder import Folder
from wordkiln.encoders.pretrained.graph import Graph, is_external, parse, parts
from wordkiln.jit.arrays import Array
from wordkiln.storage.mapping import KEEPS_MAPS

_MAX_FILE_BYTES = 2**31


def read_graph(folder: Folder, file: str) -> Graph:
    """Return the graph in an ONNX file. External weights are memory-mapped."""
    to_array = import_module("onnx").numpy_helper.to_array
    with folder.reading(file):
        model = _read_model(folder, file)
        constants = {
            tensor.name: _map(folder, file, tensor) if is_external(tensor) else to_array(tensor)
            for tensor in model.graph.initializer
        }
        inputs = [each for each in model.graph.input if each.name not in constants]
        for field in ("initializer", "input", "value_info"):
            model.graph.ClearField(field)
        model.graph.input.extend(inputs)
        for tensor in filter(is_external, parts(model, "TensorProto")):
            tensor.raw_data = _map(folder, file, tensor).tobytes()
            tensor.ClearField("external_data")
            tensor.ClearField("data_location")
    return Graph(model, constants)


def find_external_files(folder: Folder, file: str) -> None:
    """Look for each file that holds an ONNX file's weights, so that the folder records it."""
    with folder.reading(file):
        tensors = filter(is_external, parts(_read_model(folder, file), "TensorProto"))
        for name in sorted({_location(file, tensor)[0] for tensor in tensors}):
            folder.path(name)


def _read_model(folder: Folder, file: str) -> Any:
    path = folder.path(file)
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {_MAX_FILE_BYTES:,} bytes")
    return parse(path.read_bytes())


def _location(file: str, tensor: Any) -> tuple[str, int]:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    return str(PurePosixPath(file).parent / entries["location"]), int(entries.get("offset", 0))


def _map(folder: Folder, file: str, tensor: Any) -> Array:
    name, offset = _location(file, tensor)
    dtype = import_module("onnx").helper.tensor_dtype_to_np_dtype(tensor.data_type)
    if dtype.kind not in "fiub":
        raise TypeError(f"{tensor.name} has the type {dtype}")
    mapped = np.memmap(folder.path(name), dtype, "r", offset, tuple(tensor.dims))
    return np.asarray(mapped) if KEEPS_MAPS else np.array(mapped)
