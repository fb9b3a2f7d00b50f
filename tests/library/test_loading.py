"""`load` of a folder checks every array, and a loaded model holds few of the system's resources."""

import gc
import os
import resource
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

import wordkiln
from tests.harness.programs import ROOT
from tests.harness.publishing import damage
from wordkiln import errors
from wordkiln.storage.mapping import MIN_MAPPED_BYTES

RELEASED = sorted((ROOT / "tests/releases").glob("*/data/versions/*"))


def save_edited(model, folder, **changes):
    """Save a changed model, with checksums that agree with it."""
    forged = object.__new__(wordkiln.Model)
    forged._version = replace(model._version, **changes)
    return forged.save(folder)


def test_every_folder_that_a_release_stored_loads():
    assert {wordkiln.load(folder).kind for folder in RELEASED} >= {"words", "terms", "index"}


@pytest.mark.parametrize("fixture", ["model", "terms"])
def test_a_folder_with_any_edited_array_is_refused(request, fixture, tmp_path):
    sound = request.getfixturevalue(fixture)
    for name, array in sound._version.arrays.items():
        wrongs = [array.astype(np.complex64)]
        if array.dtype.kind == "i" and array.size:
            wrongs.append(np.full_like(array, -(2**30)))
        for wrong in wrongs:
            arrays = {**sound._version.arrays, name: wrong}
            with pytest.raises(errors.InvalidInput, match=f"Cannot load .*edited: {name}"):
                wordkiln.load(save_edited(sound, tmp_path / "edited", arrays=arrays))


def test_a_folder_with_edited_settings_is_refused(model, tmp_path):
    manifest = model._version.manifest.model_copy(update={"spec": {"text": 5}})
    with pytest.raises(errors.InvalidInput, match="manifest is wrong"):
        wordkiln.load(save_edited(model, tmp_path / "edited", manifest=manifest))


def test_a_changed_bit_is_called_damage_even_if_a_check_fails_too(model, tmp_path):
    damage(model.save(tmp_path / "saved") / "vocab_bounds.npy")
    with pytest.raises(errors.DamagedVersion, match="checksum"):
        wordkiln.load(tmp_path / "saved")


def test_models_hold_no_descriptors_and_map_only_large_arrays(tmp_path):
    vectors = np.ones((MIN_MAPPED_BYTES // 256, 64), np.float32)
    np.savez(tmp_path / "in.npz", words=[f"w{row}" for row in range(len(vectors))], vectors=vectors)
    folder = wordkiln.load(tmp_path / "in.npz").save(tmp_path / "saved")
    process = psutil.Process()

    def mappings():
        return Path("/proc/self/maps").read_text().count(str(folder))

    models = [wordkiln.load(folder) for _ in range(50)]
    assert [file for file in process.open_files() if str(folder) in file.path] == []
    assert mappings() == 50
    row = models[0]._version.arrays["vectors"][-1]
    del models
    gc.collect()
    assert (mappings(), row.sum()) == (1, 64)


def test_running_out_of_descriptors_is_not_called_damage(model, tmp_path):
    folder = model.save(tmp_path / "saved")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    os.close(lowest_free := os.open(folder, os.O_RDONLY))
    resource.setrlimit(resource.RLIMIT_NOFILE, (lowest_free, limits[1]))
    try:
        with pytest.raises(errors.OutOfResources, match="ulimit -n"):
            wordkiln.load(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
