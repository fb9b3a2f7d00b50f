import pytest
from gensim.models import Word2Vec

from wordkiln.errors import InvalidInput
from wordkiln.words.formats.reading import read_vectors
from wordkiln.words.spec.importing import ImportParams


@pytest.mark.parametrize("name", ["a.kv", "a.model"])
def test_gensims_pickles_are_refused_with_a_line_that_converts_them(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = Word2Vec([["cat", "dog"]], vector_size=3, min_count=1, workers=1)
    (model.wv if name == "a.kv" else model).save(name)
    with pytest.raises(InvalidInput, match="pickle") as refusal:
        read_vectors([(tmp_path / name).read_bytes()], ImportParams())
    line = refusal.value.message[refusal.value.message.index("import gensim") :]
    exec(line.replace("FILE", name), {})
    _, file = read_vectors([(tmp_path / "vectors.bin").read_bytes()], ImportParams())
    assert list(file.words) == model.wv.index_to_key
    assert (file.vectors == model.wv.vectors).all()
