import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tests.harness.publishing import damage
from wordkiln.errors import DamagedVersion
from wordkiln.storage import folder as folder_module
from wordkiln.storage.folder import write_version
from wordkiln.storage.footprint import Footprint
from wordkiln.storage.manifest import MIN_SHARED_BYTES, Manifest
from wordkiln.storage.store import FolderStore

LARGE = np.arange(MIN_SHARED_BYTES // 4, dtype=np.int32)
BLANK = Manifest(algorithm="import", dim=1, vocab_size=1, spec={})


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path / "data")


def key(number):
    return f"versions/m-0123456789abcdef-{number}"


def put(store, number, **arrays):
    with store.scratch.folder() as scratch:
        (scratch / "version").mkdir()
        write_version(scratch / "version", BLANK, arrays)
        store.put_version(key(number), scratch / "version")
    return store.fetch_version(key(number))


def test_large_files_are_shared_by_content_under_any_name_and_become_read_only(store):
    first = put(store, 1, weights=LARGE, small=LARGE[:9], other=LARGE + 1)
    second = put(store, 2, encoder_weights=LARGE, small=LARGE[:9], other=LARGE + 2)
    assert (second / "encoder_weights.npy").samefile(first / "weights.npy")
    assert [path.name for path in first.iterdir() if path.stat().st_nlink > 1] == ["weights.npy"]
    assert not (first / "weights.npy").stat().st_mode & 0o222


def test_equal_files_of_one_version_are_shared_with_others_but_not_with_each_other(store):
    folders = [put(store, number, a=LARGE, b=LARGE) for number in range(3)]
    assert not (folders[2] / "a.npy").samefile(folders[2] / "b.npy")
    assert {path.stat().st_nlink for path in folders[2].glob("*.npy")} == {3}
    manifests = [store.open_verified(key(number), "m").manifest for number in range(3)]
    assert Footprint(manifests).bytes == 2 * (folders[0] / "a.npy").stat().st_size


def test_versions_that_are_published_at_once_share_one_copy(store):
    with ThreadPoolExecutor(8) as pool:
        folders = list(pool.map(lambda number: put(store, number, a=LARGE), range(8)))
    assert (folders[0] / "a.npy").stat().st_nlink == 8


@pytest.mark.parametrize("step", ["stat", "hardlink_to", "chmod"])
def test_the_other_version_may_be_deleted_at_any_step_of_linking(store, monkeypatch, step):
    first, original = put(store, 1, a=LARGE), getattr(Path, step)

    def delete_first(path, *arguments, **keywords):
        if path.suffix == ".link" or path.parent == first:
            shutil.rmtree(first, ignore_errors=True)
        return original(path, *arguments, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(Path, step, delete_first)
        second = put(store, 2, a=LARGE)
    assert not first.exists()
    assert sorted(path.name for path in second.iterdir()) == ["a.npy", "manifest.json"]
    assert np.array_equal(store.open_verified(key(2), "m@2", cached=False).arrays["a"], LARGE)


def test_a_users_own_folder_in_the_store_is_never_linked(store, tmp_path):
    (mine := tmp_path / "data/versions/mine").mkdir()
    write_version(mine, BLANK, {"a": LARGE})
    assert (put(store, 1, a=LARGE) / "a.npy").stat().st_nlink == 1


def test_a_process_checks_and_maps_a_shared_file_once_until_it_changes(store, monkeypatch):
    put(store, 1, a=LARGE)
    first = store.open_verified(key(1), "m@1")
    folder = put(store, 2, b=LARGE)
    with monkeypatch.context() as patch:
        patch.delattr(folder_module, "matches_checksum")
        second = store.open_verified(key(2), "m@2")
    assert first.arrays["a"].ctypes.data == second.arrays["b"].ctypes.data
    damage(folder / "b.npy")
    os.utime(folder / "b.npy", (1, 1))  # The write may fall in the same tick of the clock.
    with pytest.raises(DamagedVersion, match=r"m@2 is damaged: b\.npy"):
        store.open_verified(key(2), "m@2")
