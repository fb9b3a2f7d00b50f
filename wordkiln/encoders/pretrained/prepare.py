"""Turning an encoder's folder into its stored form."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NoReturn, get_args

import numpy as np

from wordkiln.encoders.pretrained import bert, exported
from wordkiln.encoders.pretrained.encoder import Batch, open_encoder
from wordkiln.encoders.pretrained.folder import Folder
from wordkiln.encoders.pretrained.graph import Graph
from wordkiln.encoders.pretrained.layout import Layout
from wordkiln.encoders.pretrained.libraries import unsupported
from wordkiln.encoders.pretrained.quantize import quantize
from wordkiln.encoders.pretrained.stored import (
    TOKENIZER,
    Activation,
    Dense,
    EncoderConfig,
    PoolingMode,
    Precision,
    Prompts,
    StoredEncoder,
)
from wordkiln.encoders.pretrained.tokenizer import tokenizer_json
from wordkiln.encoders.pretrained.weights import Weights, safetensors_files
from wordkiln.errors import InvalidInput
from wordkiln.jit.arrays import Array

_TOKEN_OUTPUTS = ("last_hidden_state", "token_embeddings")
_TEXT_OUTPUTS = ("sentence_embedding", "text_embeds")
_MAX_TRIAL_TOKENS = 512


def prepare(
    path: Path,
    precision: Precision = "int8",
    *,
    pooling: PoolingMode | None = None,
    usual_pooling: PoolingMode | None = None,
    prompts: Mapping[str, str] | None = None,
    max_tokens: int | None = None,
) -> StoredEncoder:
    """Return the stored form of the encoder in a folder, once a trial has shown that it runs.

    The keywords override the folder's settings, but `usual_pooling` applies only if they have none.
    The keys of `prompts` are `query`, `document` and `default`. The same files and arguments always
    give the same bytes.
    """
    folder = Folder(path)
    with folder.reading("settings"):
        layout = Layout(folder)
        modes = (pooling,) if pooling else layout.pooling_modes()
        graph = _graph(layout, precision)
        output, graph_pools = _output(graph, modes, overridden=bool(pooling))
        if not (graph_pools or modes):
            modes = (usual_pooling or _refuse_unstated_pooling(),)
        modules, arrays = ([], {}) if graph_pools else _modules(layout)
        config = EncoderConfig(
            precision=precision,
            max_tokens=layout.max_tokens(max_tokens),
            prompts=Prompts(**layout.prompts().model_dump() | dict(prompts or {})),
            output=output,
            pooling=() if graph_pools else modes,
            include_prompt=layout.pooling.get("include_prompt", True),
            modules=tuple(modules),
            truncate_dim=layout.general.get("truncate_dim"),
        )
    if graph_pools and not config.include_prompt:
        raise unsupported("pools inside its graph, but must leave its prompt out (include_prompt)")
    with folder.reading(file := layout.tokenizer_file):
        lower_case = bool(layout.module.get("do_lower_case"))
        tokenizer = tokenizer_json(file, folder.text(file), layout.tokenizer, lower_case)
    with folder.reading("weights"):
        if precision == "int8":
            quantize(graph)
        arrays |= graph.to_arrays() | {TOKENIZER: np.frombuffer(tokenizer, np.uint8)}
    del graph  # Its float32 weights need not stay in memory during the trial.
    stored = StoredEncoder(config.model_dump(mode="json"), arrays)
    _try_out(stored)
    return stored


def _graph(layout: Layout, precision: Precision) -> Graph:
    if layout.onnx:
        return exported.read_graph(layout.folder, layout.onnx)
    with layout.folder.reading("config.json"):
        return bert.build_graph(layout.model, Weights(layout.folder, layout.safetensors), precision)


def _output(graph: Graph, modes: tuple[PoolingMode, ...], *, overridden: bool) -> tuple[str, bool]:
    """Return the output to read, and whether it already has one vector for each text."""
    names = [output.name for output in graph.model.graph.output]
    by_token = [name for name in _TOKEN_OUTPUTS if name in names]
    by_text = [name for name in _TEXT_OUTPUTS if name in names]
    if by_text and not (by_token and modes):
        if overridden:
            raise InvalidInput("The encoder's graph does its own pooling. Leave pooling out.")
        return by_text[0], True
    if not by_token and (len(names) != 1 or "logits" in names):
        raise unsupported(f"has the outputs {names} and no last_hidden_state")
    return (by_token or names)[0], False


def _refuse_unstated_pooling() -> NoReturn:
    raise InvalidInput(
        "The encoder does not say how it pools its tokens: it has no 1_Pooling/config.json with a "
        "mode. Give its Sentence Transformers folder. Or state its makers' pooling, such as mean "
        "or cls: in params.pooling when you publish it as an encoder, or in params.teacher_pooling."
    )


def _modules(layout: Layout) -> tuple[list[Dense | Literal["normalize"]], dict[str, Array]]:
    """Return the modules that follow pooling, and their arrays."""
    modules: list[Dense | Literal["normalize"]] = []
    arrays: dict[str, Array] = {}
    for index, module in enumerate(layout.after_pooling):
        settings = layout.folder.settings(module.place + "config.json")
        for key in ("module_input_name", "module_output_name"):
            if settings.get(key) not in (None, "sentence_embedding"):
                raise unsupported(f"has a {module.kind} module whose {key} is {settings[key]!r}")
        if module.kind == "Normalize":
            modules.append("normalize")
            continue
        with layout.folder.reading(module.place + "config.json"):
            dense, own = _dense(layout.folder, module.place, settings)
        modules.append(dense)
        arrays |= {f"dense_{index}_{name}": array for name, array in own.items()}
    return modules, arrays


def _dense(folder: Folder, place: str, settings: dict[str, Any]) -> tuple[Dense, dict[str, Array]]:
    function = settings.get("activation_function", "torch.nn.Tanh")
    activation = function.rpartition(".")[2]
    if not function.startswith("torch.nn.") or activation not in get_args(Activation):
        raise unsupported(f"has a Dense module with the activation {function}")
    if not (files := safetensors_files(folder, place)):
        raise InvalidInput(
            f"The encoder has no {place:.200}model.safetensors. Pickled weights, such as "
            "pytorch_model.bin, are never read. Save the encoder again with safetensors."
        )
    weights = Weights(folder, files)
    outputs, inputs = settings["out_features"], settings["in_features"]
    dense = Dense(activation=activation, residual=settings.get("use_residual", False))
    arrays = {"weight": weights.read("linear.weight", outputs, inputs)}
    if settings.get("bias", True):
        arrays["bias"] = weights.read("linear.bias", outputs)
    if dense.residual and inputs != outputs:
        arrays["residual"] = weights.read("residual.weight", outputs, inputs)
    return dense, arrays


def _try_out(stored: StoredEncoder) -> None:
    """Refuse a graph that takes only one shape, or that lacks some of its tokenizer's tokens."""
    encoder = open_encoder(stored)
    last = encoder.tokenizer.last_token()
    for shape in (2, 2), (1, min(encoder.config.max_tokens, _MAX_TRIAL_TOKENS)):
        encoder.run_batch(Batch([*range(shape[0])], [*np.full(shape, last, np.int32)], 0))
