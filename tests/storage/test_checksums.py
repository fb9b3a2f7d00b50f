import hashlib
import io
import json

import numpy as np
import pytest

from tests.harness.publishing import damage
from wordkiln.errors import DamagedVersion
from wordkiln.storage.folder import (
    open_verified_version,
    open_version,
    verify_version,
    write_version,
)
from wordkiln.storage.manifest import Manifest


@pytest.fixture
def stored(tmp_path):
    """Opens a version, with some of its one file's checksums replaced."""
    manifest = Manifest(algorithm="import", dim=2, vocab_size=3, spec={})
    write_version(tmp_path, manifest, {"vectors": np.ones((3, 2), np.float32)})

    def opened(**checksums):
        fields = json.loads((tmp_path / "manifest.json").read_text())
        fields["files"]["vectors.npy"] |= checksums
        (tmp_path / "manifest.json").write_text(json.dumps(fields))
        return open_version(tmp_path, "wiki@1")

    return opened


def check_quickly(version):
    open_verified_version(version.folder, version.name)


@pytest.mark.parametrize("check", [verify_version, check_quickly])
@pytest.mark.parametrize("checksums", [{}, {"xxh3": None}], ids=["both", "only SHA-256"])
def test_either_check_finds_one_changed_bit(stored, checksums, check):
    version = stored(**checksums)
    check(version)
    damage(version.folder / "vectors.npy")
    with pytest.raises(DamagedVersion, match=r"wiki@1.*vectors\.npy"):
        check(version)


def test_only_the_full_check_takes_the_time_for_sha256(stored):
    version = stored(sha256=hashlib.sha256().hexdigest())
    check_quickly(version)
    with pytest.raises(DamagedVersion):
        verify_version(version)


@pytest.mark.parametrize("threads", [1, 3])
def test_arrays_are_written_as_numpy_writes_them(tmp_path, threads):
    wide = np.arange(600_000, dtype=np.float32).reshape(-1, 6)
    arrays = {"wide": wide, "part": wide[:, :2], "none": wide[:0], "one": np.array(7)}
    manifest = Manifest(algorithm="import", dim=2, vocab_size=3, spec={})
    written = write_version(tmp_path, manifest, arrays, threads)
    assert list(written.files) == [f"{name}.npy" for name in arrays]
    verify_version(open_version(tmp_path, "m@1"))
    for name, array in arrays.items():
        np.save(saved := io.BytesIO(), array)
        assert (tmp_path / f"{name}.npy").read_bytes() == saved.getvalue()
