import pytest

from trainer.job.warmup import warm_up
from wordkiln.storage.scratch import Scratch


@pytest.mark.parametrize(("quiet_checks", "finished"), [(10**6, True), (0, False), (1, False)])
def test_the_warm_up_stops_for_a_job_and_leaves_no_files(tmp_path, quiet_checks, finished):
    checks = iter(range(10**6))
    assert warm_up(Scratch(tmp_path), lambda: next(checks) >= quiet_checks) is finished
    assert list(tmp_path.iterdir()) == []
