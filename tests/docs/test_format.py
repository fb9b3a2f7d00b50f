"""docs/format.md describes what the releases stored."""

import json
import re

import numpy as np
import pytest

import wordkiln
from tests.harness.programs import ROOT
from wordkiln.storage.manifest import FORMAT_VERSION, Manifest

PAGE = (ROOT / "docs/format.md").read_text(encoding="utf-8")
MANIFESTS = {
    path.parent: json.loads(path.read_bytes())
    for path in sorted(ROOT.glob("tests/releases/*/data/versions/*/manifest.json"))
}


def test_the_page_names_every_released_array_and_every_manifest_key():
    named = set(re.findall(r"`(\w+)`", PAGE))
    suffixes = {"String table": "text bounds slots", "Matrix": "codes scales width"}
    for block, parts in suffixes.items():
        for name in re.findall(rf"\| `(\w+)`[^|]* \| {block} \(", PAGE):
            named |= {f"{name}_{part}" for part in parts.split()}
    files = {file for manifest in MANIFESTS.values() for file in manifest["files"]}
    prefixes = r"^(segment_\d+_)?((model|passage|part|joint)_|vectors_(?!codes|scales|width))?"
    inputs = {file for file in files if file.startswith("encoder_")}  # A graph names its own.
    arrays = {re.sub(prefixes, "", file[:-4]) for file in files - inputs if file[:-4] not in named}
    assert "vectors" in arrays
    assert (arrays | set(Manifest.model_fields)) - named == set()


def test_the_page_lists_the_current_format_and_every_migration():
    revisions = [path.name[:4] for path in ROOT.glob("migrations/versions/*.py")]
    assert {str(FORMAT_VERSION), *revisions} <= set(re.findall(r"^\| (\d+) \|", PAGE, re.MULTILINE))


@pytest.mark.parametrize("algorithm", ["word2vec", "fasttext", "contrastive"])
def test_the_example_reads_the_vectors_that_wordkiln_does(algorithm):
    example = {}
    exec(PAGE.partition("```python\n")[2].partition("```")[0], example)
    folders = [folder for folder, found in MANIFESTS.items() if found["algorithm"] == algorithm]
    assert folders
    for folder in folders:
        model, vectors = wordkiln.load(folder), example["read_vectors"](folder)
        assert list(vectors) == list(model)
        np.testing.assert_array_equal(list(vectors.values()), model.vectors(list(model)))
