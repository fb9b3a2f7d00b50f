"""Reading weights from safetensors files, whole or sharded."""

from importlib import import_module
from typing import Any

import numpy as np

from wordkiln.encoders.pretrained.folder import Folder
from wordkiln.encoders.pretrained.libraries import unsupported
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Floats

_WHOLE = "model.safetensors"
_INDEX = "model.safetensors.index.json"


def safetensors_files(folder: Folder, place: str) -> list[str]:
    """Return the names of a module's safetensors files, or none if it has no such weights."""
    if whole := folder.find(place + _WHOLE):
        return [whole]
    with folder.reading(place + _INDEX):
        shards = folder.settings(place + _INDEX).get("weight_map", {}).values()
        names = sorted({place + shard for shard in shards})
    for name in names:
        folder.path(name)
    return names


class Weights:
    """The tensors in some safetensors files, each of which is read only when it is asked for."""

    def __init__(self, folder: Folder, files: list[str]) -> None:
        import_module("onnx")  # It teaches NumPy the type bfloat16.
        safetensors = import_module("safetensors")
        self._folder = folder
        self._files: dict[str, tuple[str, Any]] = {}
        for file in files:
            with folder.reading(file):
                opened = safetensors.safe_open(folder.path(file), "numpy")
                self._files |= dict.fromkeys(opened.keys(), (file, opened))
        self.names = sorted(self._files)

    def read(self, name: str, *shape: int | None) -> Floats:
        """Return a tensor as float32. It must have the shape given, where None is any size."""
        if name not in self._files:
            raise InvalidInput(
                f"The encoder's weights lack {name:.200}. Give those that its config describes."
            )
        file, opened = self._files[name]
        if (kind := opened.get_slice(name).get_dtype()) not in ("F64", "F32", "F16", "BF16"):
            raise unsupported(f"stores {name} as {kind}", "Give its unquantised weights")
        with self._folder.reading(file), np.errstate(over="ignore"):
            tensor: Floats = opened.get_tensor(name).astype(np.float32, copy=False)
            sizes = zip(shape, tensor.shape, strict=False)
            if tensor.ndim != len(shape) or any(want not in (None, size) for want, size in sizes):
                raise ValueError(f"{name} has the shape {tensor.shape}, unlike the config's")
            if not tensor.size or not np.isfinite([tensor.min(), tensor.max()]).all():
                raise ValueError(f"{name} is empty or has numbers that are not finite")
        return tensor
