"""`save` and `export` replace only what they made, keep its mode, and fail whole."""

import errno
import os
import stat
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
import pandas as pd
import polars as pl
import pytest

import wordkiln
from wordkiln import errors
from wordkiln.core.export_formats import ExportFormat
from wordkiln.runtime import locks
from wordkiln.runtime.locks import locked

ROWS = {"id": ["a", "b"], "text": ["the king", "the queen"]}
TEXTS = {
    "prose": "the king rules the land\nthe queen rules the sea\n",
    "one line": "the king",
    "baskets": "12 3\n56 78 90 11\n13 14 15 16\n",
    "prices": "tea 1.5\ncoffee and cake 4.5\n",
    "table": "text,label\nthe king,royal\n",
}


@pytest.fixture(params=["model", "remote"])
def either(request):
    return request.getfixturevalue(request.param)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_export_never_replaces_training_text(either, tmp_path):
    for name, text in TEXTS.items():
        (tmp_path / name).write_text(text)
    pd.DataFrame(ROWS).to_parquet(tmp_path / "pandas.parquet")
    pl.DataFrame(ROWS).write_parquet(tmp_path / "polars.parquet")
    with zipfile.ZipFile(tmp_path / "texts.zip", "w") as archive:
        archive.write(tmp_path / "prose", "prose")
    with tarfile.open(tmp_path / "texts.tar", "w") as archive:
        archive.add(tmp_path / "prose", "prose")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in before:
        with pytest.raises(errors.InvalidInput, match="other than an earlier export"):
            either.export(path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("format", get_args(ExportFormat))
def test_export_replaces_an_empty_file_or_an_export_and_keeps_its_mode(model, format, tmp_path):
    (path := tmp_path / "out").touch()
    path.chmod(0o640)
    model.export(path, format)
    assert model.export(path, "glove", limit=1).read_text() == "king 1.0 1.0 0.0 0.0\n"
    assert mode(path) == 0o640


def test_save_keeps_the_modes_of_what_it_replaces(either, terms, tmp_path):
    folder = terms.save(tmp_path / "saved")
    for path in folder.iterdir():
        path.chmod(0o640)
    folder.chmod(0o750)
    either.save(folder)
    assert (mode(folder), {mode(path) for path in folder.iterdir()}) == (0o750, {0o640})


def test_save_refuses_the_working_folder(either, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (".", "", tmp_path):
        with pytest.raises(errors.InvalidInput, match="working folder"):
            either.save(name)
    assert wordkiln.load(either.save("inside")).kind == "words"


def test_a_published_version_is_never_written_to(service, remote, terms):
    folder = next(service.settings.data_dir.glob("versions/library-*"))
    before = sorted(folder.iterdir())
    for write in (terms.save, remote.save, remote.export):
        for target in (folder, folder / "inside"):
            with pytest.raises(errors.InvalidInput, match="published version"):
                write(target)
    assert sorted(folder.iterdir()) == before


def test_a_full_disk_is_named_and_leaves_the_earlier_model(model, terms, tmp_path, monkeypatch):
    with pytest.raises(errors.DiskFull, match=r"/dev/full.*another disk"):
        model.export("/dev/full")
    folder = terms.save(tmp_path / "saved")

    def no_room(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_room)
    with pytest.raises(errors.DiskFull, match=r"saved.*another disk"):
        model.save(folder)
    assert (list(tmp_path.iterdir()), wordkiln.load(folder).kind) == ([folder], "terms")


def test_a_load_during_saves_gives_the_old_model_or_the_new(model, terms, tmp_path):
    folder = model.save(tmp_path / "saved")
    kinds = set()
    with ThreadPoolExecutor(2) as pool:
        saves = [pool.submit(each.save, folder) for each in [model, terms] * 15]
        while not all(save.done() for save in saves):
            loaded = wordkiln.load(folder)
            kinds.add((loaded.kind, len(loaded)))
    assert [save.result() for save in saves] == [folder] * 30
    assert set() < kinds <= {("words", 6), ("terms", 5)}
    assert list(tmp_path.iterdir()) == [folder]


def test_another_programs_lock_on_the_parent_stops_nothing(model, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_WAIT_SECONDS", 0.01)
    with locked(tmp_path):
        assert len(wordkiln.load(model.save(tmp_path / "saved"))) == 6


def test_an_export_has_the_format_that_its_name_promises(model, tmp_path):
    with np.load(model.export(tmp_path / "vectors.NPZ")) as arrays:
        assert np.array_equal(arrays["vectors"], model.vectors(list(model)))
