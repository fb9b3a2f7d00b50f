"""A tiny sentence encoder, as ONNX files and as NumPy, and text for it to read.

Words of a topic have like vectors, and the small words have short ones. Each token also takes in
the mean of its text, so that the encoder is no mere table.
"""

import zipfile

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

WIDTH = 24
SMALL = ["the", "a", "of", "and", "is", "my"]
TOPICS = {
    "money": ["card", "bank", "payment", "refund", "transfer", "salary", "wallet"],
    "music": ["guitar", "piano", "violin", "concert", "melody", "singer", "trumpet"],
    "nature": ["river", "forest", "mountain", "valley", "ocean", "island", "meadow"],
    "chinese": [*"银行卡音乐河流森林"],
}
UNSEEN = [words[-1] for words in TOPICS.values()][:3]
"""The teacher has these words, and `sentences` never uses them."""

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
LETTERS = [f"##{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
PIECES = [*SPECIAL, ".", "。", *SMALL, *(w for words in TOPICS.values() for w in words), *LETTERS]


def sentences(count, seed=0, topics=("money", "music", "nature")):
    random = np.random.default_rng(seed)
    texts = []
    for _ in range(count):
        words = [word for topic in random.choice(topics, 2) for word in TOPICS[topic][:-1]]
        chosen = [*random.choice(words, random.integers(2, 5)), *random.choice(SMALL, 3)]
        texts.append(" ".join(random.permutation(chosen)).capitalize() + ".")
    return texts


def embedding(seed=0):
    random = np.random.default_rng(seed)
    rows = 0.1 * random.standard_normal((len(PIECES), WIDTH))
    for words in TOPICS.values():
        centre = random.standard_normal(WIDTH)
        for word in words:
            own = random.standard_normal(WIDTH)
            rows[PIECES.index(word)] = (centre + own) * random.uniform(0.2, 0.6)
    return rows.astype(np.float32)


def tokenizer():
    made = Tokenizer(models.WordPiece({piece: i for i, piece in enumerate(PIECES)}))
    made.add_special_tokens(SPECIAL)
    made.normalizer = normalizers.BertNormalizer()
    made.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    made.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    made.decoder = decoders.WordPiece()
    return made


def hidden_states(texts):
    cuts, rows = tokenizer().encode_batch(texts), embedding()
    return [np.tanh(rows[cut.ids] + 0.5 * rows[cut.ids].mean(0)) for cut in cuts]


def encode(texts):
    return np.array([states.mean(0) for states in hidden_states(texts)])


def network(
    rows=None, inputs=("input_ids", "attention_mask"), kind=TensorProto.INT64, pooled=False
):
    nodes = [
        helper.make_node("Gather", ["rows", inputs[0]], ["own"]),
        helper.make_node("ReduceMean", ["own"], ["mean"], axes=[1]),
        helper.make_node("Mul", ["mean", "half"], ["context"]),
        helper.make_node("Add", ["own", "context"], ["sum"]),
        helper.make_node("Tanh", ["sum"], ["last_hidden_state"]),
    ]
    outputs = ["last_hidden_state"]
    if pooled:
        outputs.append("sentence_embedding")
        nodes.append(helper.make_node("ReduceMax", outputs[:1], outputs[1:], axes=[1], keepdims=0))
    weights = {"rows": embedding() if rows is None else rows, "half": np.array(0.5, np.float32)}
    graph = helper.make_graph(
        nodes,
        "teacher",
        [helper.make_tensor_value_info(name, kind, ["texts", "pieces"]) for name in inputs],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def write_teacher(folder, model=None):
    """With the padding that published tokenizers have, which must not reach the model."""
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model or network(), folder / "model.onnx")
    padding = tokenizer()
    padding.enable_padding(length=128)
    padding.save(str(folder / "tokenizer.json"))
    (folder / "1_Pooling").mkdir(exist_ok=True)
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_mean_tokens": true}')
    return folder


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def files_of(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }
