import errno

import pytest

from wordkiln.errors import DiskFull
from wordkiln.storage.scratch import Scratch, in_use


def test_only_our_folders_that_nobody_uses_are_cleared(tmp_path):
    scratch = Scratch(tmp_path)
    (scratch.path("abandoned") / "inner").mkdir(parents=True)
    scratch.path("shared").mkdir()
    (tmp_path / "drafts").mkdir()
    with scratch.folder() as mine, in_use(scratch.path("shared")):
        assert scratch.clear_abandoned() == ["abandoned"]
        assert mine.is_dir()
    assert set(tmp_path.iterdir()) == {scratch.path("shared"), tmp_path / "drafts"}


def test_a_full_disk_raises_disk_full_and_leaves_nothing(tmp_path):
    with pytest.raises(DiskFull, match="disk is full"), Scratch(tmp_path).folder():
        raise OSError(errno.ENOSPC, "No space left on device")
    assert not list(tmp_path.iterdir())
