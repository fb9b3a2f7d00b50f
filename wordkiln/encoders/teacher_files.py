"""The files of a sentence encoder that has been exported to ONNX."""

from wordkiln.errors import InvalidInput

MODEL = "model.onnx"
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
WEIGHTS = ("model.onnx_data", "model.onnx.data")
"""The names that exporters give to weights that lie outside the model's own file."""

FILES = (MODEL, *WEIGHTS, TOKENIZER, POOLING)


def require_files(found: set[str], teacher: str) -> None:
    if missing := [name for name in (MODEL, TOKENIZER) if name not in found]:
        raise InvalidInput(
            f"The teacher, {teacher}, has no {' and no '.join(missing)}. A teacher is a sentence "
            f"encoder exported to ONNX, such as Xenova/all-MiniLM-L6-v2: a folder or an archive "
            f"with files named {MODEL} and {TOKENIZER}.",
            param="params.teacher",
        )
