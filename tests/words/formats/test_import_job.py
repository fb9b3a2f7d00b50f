import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import fasttext
import numpy as np
import pytest
from gensim.test.utils import datapath
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln.core.context import Monitor
from wordkiln.errors import InvalidInput
from wordkiln.model import Model

VECTORS = b"Zebra 1 2\napple 3 4\nzebra 5 6\n"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


PACKED = {
    "plain": VECTORS,
    "gzip": gzip.compress(VECTORS, mtime=0),
    "bz2": bz2.compress(VECTORS),
    "xz": lzma.compress(VECTORS),
    "zip": zipped({"vectors.txt": VECTORS}),
    "zip with notes": zipped({"README": "Our vectors.\nEnjoy.\n", "v.gz": gzip.compress(VECTORS)}),
}


@pytest.mark.parametrize("packing", PACKED)
def test_keys_are_served_as_written_and_in_the_files_order(build_model, packing):
    version = build_model(PACKED[packing], "import")
    model = Model(version)
    assert model._kind.embeddings.vocabulary.words() == ["Zebra", "apple", "zebra"]
    assert model.vectors(["zebra", "Zebra", "Apple"]).tolist() == [[5, 6], [1, 2], [3, 4]]
    assert version.manifest.metrics["import"] == {"format": "glove"}


def test_a_zip_of_several_vector_files_needs_a_member(build_model):
    archive = zipped({"2d.txt": VECTORS, "3d.txt": b"cat 1 2 3\n", "README": "Two widths.\n"})
    with pytest.raises(InvalidInput, match=r"read\.member to one of: 2d\.txt, 3d\.txt\."):
        build_model(archive, "import")
    assert build_model(archive, "import", read={"member": "3d*"}).manifest.dim == 3


def test_errors_and_warnings_name_the_file(build_model):
    with pytest.raises(InvalidInput, match=r"Cannot import my\.vec: line 4 has 1 number"):
        build_model(VECTORS + b"short 1", "import", files=["my.vec"])
    monitor = Monitor()
    build_model(VECTORS * 2, "import", files=["my.vec"], monitor=monitor)
    [warning] = monitor.warnings
    assert warning.startswith("my.vec: 3 key(s) came again")


def test_an_import_can_be_stopped_while_it_reads(build_model):
    class Stopped(Exception):
        pass

    class Stopper(Monitor):
        def report(self, progress, snapshot=None):
            if progress.stage == "importing" and 0.3 < progress.fraction < 1:
                raise Stopped

    with pytest.raises(Stopped):
        build_model((b"w" + b" 0.5" * 100 + b"\n") * 10_000, "import", monitor=Stopper())


def test_an_imported_fasttext_model_answers_as_fasttext_does(build_model):
    path = Path(datapath("crime-and-punishment.bin"))
    theirs = fasttext.load_model(str(path))
    words = [*theirs.words[:20], "хозяйкой-то", "Überraschung", "北京"]
    expected = [theirs.get_word_vector(word) for word in words]
    model = Model(build_model(path, "import"))
    np.testing.assert_allclose(model.vectors(words), expected, rtol=1e-4, atol=1e-6)
    assert model.embed([" ".join(words)]).any()


@settings(max_examples=60)
@given(st.sampled_from(["gzip", "bz2", "xz", "zip"]), st.integers(6, 200), st.integers(1, 255))
def test_a_damaged_archive_gives_the_true_vectors_or_a_clear_error(build_model, packing, at, flip):
    content = bytearray(PACKED[packing])
    content[6 + at % (len(content) - 6)] ^= flip
    try:
        version = build_model(bytes(content), "import")
    except InvalidInput:
        return
    assert version.arrays["vectors"].tolist() == [[1, 2], [3, 4], [5, 6]]


def test_real_glove_vectors_answer_the_famous_analogy(build_model, shared_data):
    version = build_model(shared_data / "glove-20k-100d.txt.xz", "import", params={"dim": 100})
    assert version.manifest.vocab_size == 20_000
    assert Model(version).analogy("king - man + woman")[0].word == "queen"
