"""A stored encoder loads safely, and gives a text one vector however it is run."""

import gc
import json
import os
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from tests.encoders.pretrained import tiny
from wordkiln.encoders.pretrained import libraries
from wordkiln.encoders.pretrained.encoder import BATCH_TOKENS, open_encoder
from wordkiln.encoders.pretrained.prepare import prepare
from wordkiln.encoders.pretrained.quantize import quantize_columns
from wordkiln.encoders.pretrained.stored import StoredEncoder
from wordkiln.encoders.pretrained.tokenizer import SubwordTokenizer
from wordkiln.errors import InvalidInput
from wordkiln.runtime.pacing import PACER

RANDOM = np.random.default_rng(0)
TEXTS = [" ".join(RANDOM.choice(tiny.WORDS, size)) for size in RANDOM.integers(0, 20, 120)]


@pytest.mark.parametrize("changes", [None, tiny.exported(tiny.network())])
def test_an_int8_vector_depends_on_neither_its_batch_nor_the_threads(load, changes):
    encoder = load(changes, "int8")
    with ThreadPoolExecutor(4) as pool:
        alone = [*pool.map(lambda text: encoder.encode([text]).vectors[0], TEXTS)]
    assert_array_equal(encoder.encode(TEXTS, threads=3).vectors, alone)


def test_batches_are_bounded_and_a_run_can_resume(load):
    encoder = load()
    batches = encoder.plan(TEXTS).batches
    assert sorted(row for batch in batches for row in batch.rows) == [*range(len(TEXTS))]
    assert all(sum(map(len, batch.ids)) <= BATCH_TOKENS for batch in batches)
    whole, rest = encoder.encode(TEXTS).vectors, [*encoder.run(batches[2:], 2)]
    assert len(rest) == len(batches) - 2 > 0
    for batch, vectors in rest:
        assert_array_equal(vectors, whole[batch.rows])
    assert encoder.encode([]).vectors.shape == (0, encoder.dim)


def test_a_pacer_hears_of_each_batch_and_can_stop_the_run(load):
    encoder, heard = load(), []
    batches = encoder.plan(TEXTS).batches

    def pacer(seconds):
        heard.append(seconds)
        if len(heard) == 2:
            raise TimeoutError

    token = PACER.set(pacer)
    with pytest.raises(TimeoutError):
        [*encoder.run(batches, 2)]
    PACER.reset(token)
    assert min(heard) > 0


def test_only_the_start_of_a_huge_text_is_read(load):
    encoder, huge = load(), "bank " * 10**6
    encoded = encoder.encode([huge, " " * 10**6 + "bank", " " * 1000 + "bank", "\ud800"])
    assert encoded.tokens.tolist() == [tiny.POSITIONS, 2, 3, 3]
    assert encoded.truncated.tolist() == [True, True, False, False]
    costs = [*map(encoder.estimate_seconds, ["bank", huge[:200], huge])]
    assert 0 < costs[0] < costs[1] == costs[2]


def test_no_pair_of_int8_weights_can_saturate_sixteen_bits():
    weights = np.random.default_rng(0).standard_normal((101, 500), np.float32)
    codes, scales = quantize_columns(weights)
    assert np.abs(codes[:-1:2].astype(int) + codes[1::2]).max() * 255 < 2**15
    assert (np.abs(codes * scales - weights) <= scales * 0.501).all()


def test_memory_mapped_arrays_load_once_and_are_freed(tmp_path):
    stored = prepare(tiny.write(tmp_path), max_tokens=17)
    for name, array in stored.arrays.items():
        np.save(tmp_path / name, array)
    mapped = {name: np.load(tmp_path / f"{name}.npy", "r") for name in stored.arrays}
    encoder = open_encoder(StoredEncoder(json.loads(json.dumps(stored.config)), mapped))
    assert open_encoder(stored) is encoder
    assert encoder.encode(TEXTS).vectors.any()
    assert prepare(tmp_path, "float32").content_hash() != encoder.content_hash
    reference = weakref.ref(encoder)
    del encoder
    gc.collect()
    assert reference() is None


OTHER_PROCESS = """
import os, pickle, sys
from pathlib import Path
from wordkiln.encoders.pretrained import prepare, sources
assert not {"onnx", "onnxruntime", "tokenizers", "safetensors", "huggingface_hub"} & {*sys.modules}
encoder, texts, vectors = pickle.load(sys.stdin.buffer)
assert prepare.prepare(Path(sys.argv[1])).content_hash() == encoder.content_hash
assert (encoder.encode(texts).vectors == vectors).all()
if not os.fork():
    os._exit(int((encoder.encode(texts).vectors != vectors).any()))
assert os.wait()[1] == 0
"""


def test_another_process_imports_lazily_and_gets_the_same_bytes_and_vectors(tmp_path):
    encoder = open_encoder(prepare(tiny.write(tmp_path)))
    sent = pickle.dumps((encoder, TEXTS, encoder.encode(TEXTS).vectors))
    command = [sys.executable, "-W", "ignore:This process", "-c", OTHER_PROCESS, tmp_path]
    result = subprocess.run(command, input=sent, capture_output=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_stored_graph_cannot_read_a_file(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_bytes(bytes(8) + tiny.MATRIX.tobytes())
    stored, model = load().stored, tiny.external(tiny.network(), "secret")
    nested = tiny.network()
    nested.graph.node[0].attribute.add(name="then_branch").g.CopyFrom(model.graph)
    for each in (model, nested):
        graph = np.frombuffer(each.SerializeToString(), np.uint8)
        with pytest.raises(InvalidInput, match="refers to a file"):
            open_encoder(StoredEncoder(stored.config, stored.arrays | {"graph": graph}))


def test_a_damaged_stored_form_is_refused(load):
    stored = load(precision="int8").stored
    for name in stored.arrays:
        rest = {key: array for key, array in stored.arrays.items() if key != name}
        for arrays in (rest, rest | {name: np.zeros(3, np.uint8)}):
            with pytest.raises(InvalidInput):
                open_encoder(StoredEncoder(stored.config, arrays))
    for change in ({"max_tokens": 10**9}, {"output": "absent"}, {"pooling": []}, {"format": 2}):
        with pytest.raises(InvalidInput):
            open_encoder(StoredEncoder(stored.config | change, stored.arrays))


def test_whole_words_and_unknown_tokens_are_found(load):
    tokenizer = load().tokenizer
    assert tokenizer.whole_words() == tiny.WORDS[:-2]
    assert tokenizer.unknown_share(["the zebra", "a bank"]) == 0.25
    assert tokenizer.as_word("bank") == "bank"


def test_a_byte_level_word_gets_its_leading_space():
    vocabulary = {token: i for i, token in enumerate(["Ġ", "i", "n", "a", "Ġi", "Ġin", "na"])}
    bpe = Tokenizer(models.BPE(vocabulary, [("Ġ", "i"), ("Ġi", "n")]))
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bpe.decoder = decoders.ByteLevel()
    tokenizer = SubwordTokenizer(bpe.to_str().encode(), 16)
    assert [*tokenizer.plain_tokens([tokenizer.as_word("in")])] == [[vocabulary["Ġin"]]]
    assert tokenizer.as_word("in", prompt="query: ") == "in"
    assert "in" in tokenizer.whole_words()
    assert "na" not in tokenizer.whole_words()


def test_telemetry_is_off_before_the_runtime_is_imported(monkeypatch):
    events = []

    class Runtime:
        def __init__(self, _):
            events.append(os.environ.get("ORT_DISABLE_TELEMETRY"))

        def disable_telemetry_events(self):
            events.append("disabled")

    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    monkeypatch.setattr(libraries, "import_module", Runtime)
    libraries.onnx_runtime()
    assert events == ["1", "disabled"]
