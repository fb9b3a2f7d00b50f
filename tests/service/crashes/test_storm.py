from tests.service.crashes.storm import storm


def test_nothing_is_lost_when_processes_are_killed_at_random(tmp_path):
    outcome = storm(tmp_path, kills=3, seed=5)
    assert outcome["kills"].keys() == {"api", "trainer", "job"}
    assert outcome["uploads"] >= outcome["jobs"] > 0
