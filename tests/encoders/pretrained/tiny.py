"""Tiny made-up encoders, as folders of files and as plain NumPy."""

import json
import math

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

WIDTH, INNER, HEADS, LAYERS, POSITIONS = 32, 48, 4, 2, 24
WORDS = "the a of card bank refund guitar piano river forest query passage : .".split()  # noqa: SIM905
TOKENS = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", *WORDS, "##s"]
TEXTS = ["the bank", "a river", "", "guitars of the forest.", "card [PAD] refund", "piano", "zebra"]
TABLE = np.random.default_rng(1).standard_normal((len(TOKENS), WIDTH), np.float32)
MATRIX = np.random.default_rng(2).standard_normal((WIDTH, WIDTH), np.float32) / 6


def tokenizer():
    """Return a tokenizer with the padding and truncation that published ones have."""
    made = Tokenizer(models.WordPiece({token: i for i, token in enumerate(TOKENS)}))
    made.add_special_tokens(TOKENS[:4])
    made.normalizer = normalizers.BertNormalizer(lowercase=False)
    made.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    made.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    made.decoder = decoders.WordPiece()
    made.enable_padding(length=12)
    made.enable_truncation(12)
    return made


def token_ids(text):
    made = tokenizer()
    made.no_padding()
    return np.array(made.encode(text).ids)


def bert_weights():
    random = np.random.default_rng(0)
    shapes = {"embeddings.LayerNorm": (WIDTH,)}
    for layer in range(LAYERS):
        own = {f"attention.self.{role}": (WIDTH, WIDTH) for role in ("query", "key", "value")}
        own |= {"attention.output.dense": (WIDTH, WIDTH), "attention.output.LayerNorm": (WIDTH,)}
        own |= {"intermediate.dense": (INNER, WIDTH), "output.dense": (WIDTH, INNER)}
        own |= {"output.LayerNorm": (WIDTH,)}
        shapes |= {f"encoder.layer.{layer}.{name}": shape for name, shape in own.items()}
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal(len(shape) == 1, 0.2, shape)
        weights[f"{name}.bias"] = random.normal(0, 0.2, shape[0])
    for name, rows in {"word": len(TOKENS), "position": POSITIONS, "token_type": 2}.items():
        weights[f"embeddings.{name}_embeddings.weight"] = random.normal(0, 1, (rows, WIDTH))
    return {name: array.astype(np.float32) for name, array in weights.items()}


def bert_states(text, weights=None, roberta=False):
    weights, ids = weights or bert_weights(), token_ids(text)

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    places = np.cumsum(ids != 1) * (ids != 1) + 1 if roberta else np.arange(len(ids))
    rows = {"word": ids, "position": places, "token_type": 0}
    x = sum(weights[f"embeddings.{name}_embeddings.weight"][row] for name, row in rows.items())
    x = norm(x.astype(float), "embeddings")
    for name in (f"encoder.layer.{layer}" for layer in range(LAYERS)):
        query, key, value = (
            linear(x, f"{name}.attention.self.{role}").reshape(len(x), HEADS, -1)
            for role in ("query", "key", "value")
        )
        scores = np.exp(np.einsum("ihd,jhd->hij", query, key) / math.sqrt(WIDTH / HEADS))
        mixed = np.einsum("hij,jhd->ihd", scores / scores.sum(2, keepdims=True), value)
        mixed = linear(mixed.reshape(x.shape), f"{name}.attention.output.dense")
        x = norm(x + mixed, f"{name}.attention.output")
        inner = linear(x, f"{name}.intermediate.dense")
        inner *= (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
        x = norm(x + linear(inner, f"{name}.output.dense"), f"{name}.output")
    return x


def modules(*kinds):
    return [
        {"path": f"{i}_{kind}" if i else "", "type": f"sentence_transformers.models.{kind}"}
        for i, kind in enumerate(["Transformer", *kinds])
    ]


def config(**changes):
    sizes = {"hidden_size": WIDTH, "intermediate_size": INNER, "num_attention_heads": HEADS}
    sizes |= {"num_hidden_layers": LAYERS, "max_position_embeddings": POSITIONS}
    return {"model_type": "bert"} | sizes | changes


def write(folder, changes=None):
    """Write a BERT encoder with mean pooling. A change replaces a file, or omits it if None."""
    files = {
        "modules.json": modules("Pooling"),
        "config.json": config(),
        "1_Pooling/config.json": {"pooling_mode_mean_tokens": True},
        "tokenizer.json": tokenizer().to_str().encode(),
        "model.safetensors": bert_weights(),
    }
    for name, content in (files | (changes or {})).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, onnx.ModelProto):
            path.write_bytes(content.SerializeToString())
        elif isinstance(content, bytes):
            path.write_bytes(content)
        elif content is not None and name.endswith(".safetensors"):
            save_file(content, path)
        elif content is not None:
            path.write_text(json.dumps(content))
    return folder


def network(opset=13, last="Tanh", domain="", inputs=("input_ids", "attention_mask"), pooled=False):
    """Return an exported model, which gives `tanh(TABLE[ids] @ MATRIX)`."""
    nodes = [
        helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
        helper.make_node("MatMul", ["rows", "matrix"], ["product"]),
        helper.make_node(last, ["product"], ["last_hidden_state"], domain=domain),
    ]
    outputs = ["last_hidden_state"]
    if pooled:
        outputs.append("sentence_embedding")
        nodes.append(helper.make_node("ReduceMax", outputs[:1], outputs[1:], axes=[1], keepdims=0))
    graph = helper.make_graph(
        nodes,
        "encoder",
        [helper.make_tensor_value_info(name, TensorProto.INT64, ["b", "n"]) for name in inputs],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(TABLE, "table"), numpy_helper.from_array(MATRIX, "matrix")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)


def external(model, location):
    """Return the model with its matrix in a file, after eight other bytes."""
    tensor = model.graph.initializer[1]
    onnx.external_data_helper.set_external_data(tensor, location, offset=8)
    tensor.ClearField("raw_data")
    return model


def exported(model):
    """Return the changes that leave a folder with only this ONNX model."""
    return {"model.safetensors": None, "onnx/model.onnx": model}


def cosines(first, second):
    first, second = np.asarray(first, float), np.asarray(second, float)
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)
