"""What the settings in a Sentence Transformers folder say, and which files they call for."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, get_args

import orjson

from wordkiln.encoders.pretrained import bert, exported
from wordkiln.encoders.pretrained.folder import Folder
from wordkiln.encoders.pretrained.libraries import unsupported
from wordkiln.encoders.pretrained.stored import MAX_TOKENS, PoolingMode, Prompts
from wordkiln.encoders.pretrained.weights import safetensors_files
from wordkiln.errors import InvalidInput

# The order is that in which Sentence Transformers concatenates the modes.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_MODULE_CONFIGS = [
    f"sentence_{name}_config.json" for name in ("bert", "roberta", "distilbert", "xlm-roberta")
]
# An ONNX export often drops its original's settings, but names it. These have the length limits.
_MEAN_POOLED = {
    "sentence-transformers/all-MiniLM-L6-v2": 256,
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": 128,
}
_TEXT_ONLY = {"text": {"method": "forward", "method_output_name": "last_hidden_state"}}
# Any other value of these settings changes what the Transformer module reads or returns.
_PLAIN_SETTINGS = {
    "transformer_task": "feature-extraction",
    "module_output_name": "token_embeddings",
    "modality_config": _TEXT_ONLY,
    "truncation_side": "right",
} | dict.fromkeys(
    (
        *("processing_kwargs", "query_length", "document_length", "query_expansion"),
        *("tokenizer_name_or_path", "tokenizer_args", "processor_kwargs"),
        *("config_args", "config_kwargs"),
    )
)


@dataclass(frozen=True)
class Module:
    """An entry of `modules.json`. `place` is empty or ends with a slash."""

    kind: str
    place: str


class Layout:
    """The settings of an encoder's folder. Making one refuses what cannot be run faithfully."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        transformer, *rest = _modules(folder)
        self.place = place = transformer.place
        self.model = folder.settings(place + "config.json")
        self.module = folder.settings(*(place + name for name in _MODULE_CONFIGS))
        self.general = folder.settings("config_sentence_transformers.json")
        self.tokenizer = folder.settings(place + "tokenizer_config.json")
        self.pooling = folder.settings(rest[0].place + "config.json") if rest else {}
        if not self.pooling and (limit := _MEAN_POOLED.get(str(self.model.get("_name_or_path")))):
            self.pooling = {"pooling_mode": "mean"}
            self.module = {"max_seq_length": limit} | self.module
        self.after_pooling = rest[1:]
        self._refuse_other_settings()
        self.tokenizer_file = self._tokenizer_file()
        obstacle = bert.obstacle(self.model)
        self.safetensors = [] if obstacle else safetensors_files(folder, place)
        """The weights from which the graph is built, if it can be."""
        self.onnx = None if self.safetensors else self._onnx_file(obstacle)

    def pooling_modes(self) -> tuple[PoolingMode, ...]:
        """Return the modes that the Pooling module names, in either of its config's forms."""
        flags = [key for key, on in self.pooling.items() if on and key.startswith("pooling_mode_")]
        modes: Any = self.pooling.get("pooling_mode") or [
            *(mode for key, mode in _POOLING_FLAGS.items() if key in flags),
            *(key for key in flags if key not in _POOLING_FLAGS),
        ]
        modes = modes if isinstance(modes, list) else [modes]
        for mode in modes:
            if mode not in get_args(PoolingMode):
                raise unsupported(f"pools by {mode!r}")
        return tuple(modes)

    def prompts(self) -> Prompts:
        named = self.general.get("prompts") or {}
        default = self.general.get("default_prompt_name")
        documents = filter(None, map(named.get, ("document", "passage", "corpus")))
        return Prompts(
            query=named.get("query") or "",
            document=next(documents, ""),
            default=(named[default] or "") if default else "",
        )

    def max_tokens(self, wanted: int | None) -> int:
        """Return the length limit, which never exceeds the model's number of positions."""
        limit = (
            wanted or self.module.get("max_seq_length") or self.tokenizer.get("model_max_length")
        )
        positions = self.model.get("max_position_embeddings") or 0
        if positions > 0:
            limit = min(limit or positions, positions - bert.first_position(self.model))
        # Tokenizers that have no limit state a huge one.
        return min(int(limit), MAX_TOKENS) if limit and limit < 10**9 else 512

    def _refuse_other_settings(self) -> None:
        if (
            kind := self.general.get("model_type") or "SentenceTransformer"
        ) != "SentenceTransformer":
            raise unsupported(f"is a {kind}")
        for key, value in (self.tokenizer | self.module).items():
            if value and value != _PLAIN_SETTINGS.get(key, value):
                raise unsupported(f"sets {key} to {value!r}")
        if self.tokenizer.get("auto_map"):
            raise unsupported("has a tokenizer that needs remote code (auto_map)")

    def _tokenizer_file(self) -> str:
        names = ["tokenizer.json", "onnx/tokenizer.json"]
        kind = self.tokenizer.get("tokenizer_class") or self.model.get("model_type")
        if kind in ("bert", "BertTokenizer", "BertTokenizerFast"):
            names.append("vocab.txt")
        if found := self.folder.find(*(self.place + name for name in names)):
            return found
        raise InvalidInput(
            "The encoder has no tokenizer.json. Give the whole folder of a Sentence Transformers "
            "model, saved with a fast tokenizer."
        )

    def _onnx_file(self, obstacle: str | None) -> str:
        if found := self.folder.find(self.place + "model.onnx", self.place + "onnx/model.onnx"):
            return found
        if obstacle and self.model:
            raise unsupported(
                f"has no model.onnx, and has {obstacle}", "Export the encoder to ONNX first"
            )
        raise InvalidInput(
            "The encoder has no model.onnx, and no model.safetensors with a config.json. Pickled "
            "weights, such as pytorch_model.bin, are never read, because they can run code. "
            "Save the encoder with safetensors, or export it to ONNX."
        )


def needed_files(folder: Folder | Path) -> list[str]:
    """Return the relative paths of all the files that `prepare` reads, in sorted order."""
    folder = Folder(folder) if isinstance(folder, Path) else folder
    with folder.reading("settings"):
        layout = Layout(folder)
    for module in layout.after_pooling:
        folder.find(module.place + "config.json")
        if module.kind == "Dense":
            safetensors_files(folder, module.place)
    if layout.onnx:
        exported.find_external_files(folder, layout.onnx)
    return sorted(folder.found)


def _modules(folder: Folder) -> list[Module]:
    if not folder.find("modules.json"):
        return [Module("Transformer", ""), Module("Pooling", "1_Pooling/")]
    modules = []
    with folder.reading("modules.json"):
        for index, entry in enumerate(orjson.loads(folder.text("modules.json"))):
            package, kind = entry["type"].partition(".")[0], entry["type"].rpartition(".")[2]
            allowed = [("Transformer",), ("Pooling",), ("Dense", "Normalize")][min(index, 2)]
            if package != "sentence_transformers" or kind not in allowed:
                raise unsupported(
                    f"has {entry['type']} as module {index}",
                    "Choose one that has a Transformer, Pooling, and then only Dense or Normalize",
                )
            path = PurePosixPath(entry["path"])
            modules.append(Module(kind, f"{path}/" if path.parts else ""))
        if not modules:
            raise ValueError("it lists no modules")
    return modules
