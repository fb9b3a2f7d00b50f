"""An encoder's folder is read as its makers meant, or refused by name."""

import ml_dtypes
import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.encoders.pretrained import tiny
from tests.encoders.pretrained.tiny import TEXTS, WIDTH, bert_states, exported, network
from wordkiln.encoders.pretrained.layout import needed_files
from wordkiln.encoders.pretrained.prepare import prepare
from wordkiln.errors import InvalidInput

POOLING = "1_Pooling/config.json"
GENERAL = "config_sentence_transformers.json"
MODULE = "sentence_bert_config.json"
DENSE = {
    "modules.json": tiny.modules("Pooling", "Dense", "Normalize"),
    "2_Dense/config.json": {"in_features": WIDTH, "out_features": 5},
    "2_Dense/model.safetensors": {"linear.weight": tiny.MATRIX[:5], "linear.bias": np.ones(5)},
}


def means(texts=TEXTS, **options):
    return np.array([bert_states(text, **options).mean(0) for text in texts])


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta"])
def test_a_built_graph_matches_numpy(load, kind):
    changes, expected = {"config.json": tiny.config(model_type=kind)}, means(roberta=kind != "bert")
    assert_allclose(load(changes).encode(TEXTS).vectors, expected, atol=1e-5)
    assert tiny.cosines(load(changes, "int8").encode(TEXTS).vectors, expected).min() > 0.999


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_sharded_half_precision_weights_with_a_prefix_load(load, dtype):
    halves = {name: array.astype(dtype) for name, array in tiny.bert_weights().items()}
    shards = {f"bert.{name}": f"{i % 2}.safetensors" for i, name in enumerate(halves)}
    files = {"model.safetensors": None, "model.safetensors.index.json": {"weight_map": shards}}
    for name, shard in shards.items():
        files.setdefault(shard, {})[name] = halves[name.removeprefix("bert.")]
    expected = means(weights={name: array.astype(float) for name, array in halves.items()})
    assert_allclose(load(files).encode(TEXTS).vectors, expected, atol=1e-5)


def test_pooling_modes_are_concatenated_in_the_order_of_either_form(load):
    x = bert_states(TEXTS[3])
    weighted = np.average(x, 0, np.arange(1, len(x) + 1))
    expected = [x[0], x.max(0), x.mean(0), x.sum(0) / len(x) ** 0.5, weighted, x[-1]]
    flags = ["cls_token", "max_tokens", "mean_tokens", "mean_sqrt_len_tokens"]
    flags += ["weightedmean_tokens", "lasttoken"]
    old = load({POOLING: {f"pooling_mode_{flag}": True for flag in flags[::-1]}})
    assert_allclose(old.encode(TEXTS).vectors[3], np.concatenate(expected), atol=1e-4)
    new = load({POOLING: {"pooling_mode": ["lasttoken", "cls"]}})
    assert_allclose(new.encode(TEXTS).vectors[3], np.r_[x[-1], x[0]], atol=1e-4)


def test_dense_normalize_and_truncate_dim_follow_pooling(load):
    dense = np.tanh(means() @ tiny.MATRIX[:5].T + 1)
    expected = dense / np.linalg.norm(dense, axis=1, keepdims=True)
    assert_allclose(load(DENSE).encode(TEXTS).vectors, expected, atol=1e-5)
    shorter = load(DENSE | {GENERAL: {"truncate_dim": 3}})
    assert_allclose(shorter.encode(TEXTS).vectors, expected[:, :3], atol=1e-5)


def test_the_input_type_chooses_the_prompt(load):
    prompts = {"query": "query: ", "document": "", "passage": "passage: ", "other": "a "}
    files = {GENERAL: {"prompts": prompts, "default_prompt_name": "other"}}
    encoder = load(files)
    vectors = [encoder.encode(["bank"], kind).vectors[0] for kind in ("query", "document", None)]
    assert_allclose(vectors, means(["query: bank", "passage: bank", "a bank"]), atol=1e-5)
    assert load(files, prompts={"query": "the "}).prompt("query") == "the "
    with pytest.raises(InvalidInput, match="query or document"):
        encoder.encode(["bank"], "passage")


def test_pooling_can_leave_the_prompt_out(load):
    files = {POOLING: {"pooling_mode": "mean", "include_prompt": False}}
    [vector] = load(files, prompts={"query": "query: "}).encode(["bank"], "query").vectors
    assert_allclose(vector, bert_states("query: bank")[3:].mean(0), atol=1e-5)


@pytest.mark.parametrize(
    ("changes", "limit"),
    [
        ({MODULE: {"max_seq_length": 6}, "tokenizer_config.json": {"model_max_length": 9}}, 6),
        ({"tokenizer_config.json": {"model_max_length": 9}}, 9),
        ({"tokenizer_config.json": {"model_max_length": 1e30}}, tiny.POSITIONS),
        ({"config.json": tiny.config(model_type="roberta")}, tiny.POSITIONS - 2),
    ],
)
def test_a_text_is_truncated_at_the_length_limit(load, changes, limit):
    encoded = load(changes).encode(["bank " * (limit - 2), "bank " * (limit - 2) + "river"])
    assert encoded.tokens.tolist() == [limit, limit]
    assert encoded.truncated.tolist() == [False, True]
    assert_array_equal(*encoded.vectors)


@pytest.mark.parametrize(
    "changes",
    [
        {MODULE: {"do_lower_case": True}},
        {"tokenizer_config.json": {"do_lower_case": True}},
        {"tokenizer.json": None, "vocab.txt": "\n".join(tiny.TOKENS).encode()},
    ],
)
def test_text_is_lower_cased_where_the_settings_say_so(load, changes):
    assert_allclose(load(changes).encode(["The BANK"]).vectors, means(["the bank"]), atol=1e-5)


@pytest.mark.parametrize("opset", [11, 18])
def test_an_exported_graph_with_external_weights_matches_onnx_runtime(load, opset):
    session = onnxruntime.InferenceSession(network(opset, inputs=["input_ids"]).SerializeToString())
    states = [session.run(None, {"input_ids": tiny.token_ids(text)[None]}) for text in TEXTS]
    expected = [each[0][0].mean(0) for each in states]
    files = exported(tiny.external(network(opset), "model.onnx_data"))
    files["onnx/model.onnx_data"] = bytes(8) + tiny.MATRIX.tobytes()
    assert_allclose(load(files).encode(TEXTS).vectors, expected, atol=1e-6)
    quantised = load(files, "int8")
    assert 0 < np.abs(quantised.encode(TEXTS).vectors - expected).max() < 0.03
    assert sum(array.dtype == np.int8 for array in quantised.stored.arrays.values()) == 2


def test_a_folder_with_no_pooling_needs_an_override_or_a_graph_that_pools(load):
    bare = {"modules.json": None, POOLING: None}
    states = np.tanh(tiny.TABLE[tiny.token_ids("a bank")] @ tiny.MATRIX)
    overridden = load(bare | exported(network()), pooling="cls")
    assert_allclose(overridden.encode(["a bank"]).vectors[0], states[0], atol=1e-6)
    own = load(bare | exported(network(pooled=True)))
    assert_allclose(own.encode(["a bank"]).vectors[0], states.max(0), atol=1e-6)


def test_the_needed_files_are_enough_and_leave_out_a_spare_onnx_file(tmp_path):
    folder = tiny.write(tmp_path, DENSE | {"onnx/model.onnx": b"?", "pytorch_model.bin": b"?"})
    whole, needed = prepare(folder).content_hash(), needed_files(folder)
    spare = {str(path.relative_to(folder)) for path in folder.rglob("*.*")} - {*needed}
    assert spare == {"onnx/model.onnx", "pytorch_model.bin"}
    for name in spare:
        (folder / name).unlink()
    assert prepare(folder).content_hash() == whole


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({POOLING: None}, "how it pools"),
        ({POOLING: {"pooling_mode_mean_tokens": False}}, "how it pools"),
        ({POOLING: {"pooling_mode": "median"}}, "median"),
        ({POOLING: {"pooling_mode_attention": True}}, "pooling_mode_attention"),
        ({POOLING: b"[1]"}, "1_Pooling/config.json cannot be read"),
        ({"modules.json": tiny.modules("Pooling", "LSTM")}, "LSTM"),
        ({"modules.json": [{"type": "custom.Transformer", "path": ""}]}, "custom.Transformer"),
        ({"modules.json": [tiny.modules()[0] | {"path": "../other"}]}, "outside its folder"),
        ({"modules.json": {"a": 1}}, "modules.json cannot be read"),
        ({GENERAL: {"model_type": "SparseEncoder"}}, "SparseEncoder"),
        ({GENERAL: {"default_prompt_name": "absent"}}, "absent"),
        ({MODULE: {"query_length": 8}}, "query_length"),
        ({MODULE: {"max_seq_length": 2}}, "no room"),
        ({"config.json": tiny.config(auto_map={"AutoModel": "x.Y"})}, "remote code"),
        ({"config.json": tiny.config(model_type="mpnet")}, "mpnet.*ONNX"),
        ({"config.json": tiny.config(position_embedding_type="relative_key")}, "relative_key"),
        ({"config.json": tiny.config(num_hidden_layers=10**9)}, "lack encoder.layer.2"),
        ({"config.json": tiny.config(hidden_size=64)}, "shape"),
        ({"config.json": tiny.config(num_attention_heads=5)}, "graph"),
        ({"model.safetensors": None, "pytorch_model.bin": b"?"}, "Pickled"),
        ({"model.safetensors": b"version https://git-lfs.github.com/spec/v1"}, "git lfs pull"),
        ({"model.safetensors": b"garbage"}, "model.safetensors cannot be read"),
        ({"tokenizer.json": None}, "no tokenizer.json"),
        ({"tokenizer.json": b'{"model": {}}'}, "tokenizer cannot be loaded"),
        (DENSE | {"2_Dense/model.safetensors": None}, "Pickled"),
        (DENSE | {"2_Dense/config.json": {"activation_function": "mine.Tanh"}}, "mine.Tanh"),
        (exported(b"garbage"), "model.onnx cannot be read"),
        (exported(network(last="Mine", domain="custom")), "custom.Mine"),
        (exported(network(last="EPContext", domain="com.microsoft")), "EPContext"),
        (exported(network(last="Log")), "not finite"),
        (exported(network(inputs=["input_ids", "pixels"])), "pixels"),
        (exported(tiny.external(network(), "../../weights")), "outside its folder"),
        (exported(tiny.external(network(), "absent")), "no onnx/absent"),
    ],
)
def test_what_cannot_be_run_faithfully_is_refused_by_name(tmp_path, changes, cause):
    with pytest.raises(InvalidInput, match=cause) as raised:
        prepare(tiny.write(tmp_path, changes))
    assert str(tmp_path) not in raised.value.message


def test_no_link_or_absolute_path_leads_out_of_the_folder(tmp_path):
    (outside := tmp_path / "weights").write_bytes(bytes(8) + tiny.MATRIX.tobytes())
    for location in ("link", str(outside)):
        folder = tiny.write(tmp_path / "encoder", exported(tiny.external(network(), location)))
        if location == "link":
            (folder / "onnx/link").symlink_to(outside)
        with pytest.raises(InvalidInput, match="outside its folder"):
            prepare(folder)
