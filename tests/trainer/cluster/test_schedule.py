import numpy as np
import pytest

from trainer.cluster.schedule import MAX_USES, ROUNDS_PER_LAP, Schedule, lap_size, rounds_of


@pytest.mark.parametrize(("tasks", "actors"), [(1, 4), (17, 1), (256, 2), (1041, 8)])
def test_a_laps_rounds_hold_each_task_once_and_only_the_last_exchanges_every_row(tasks, actors):
    rounds = rounds_of(range(tasks), actors)
    assert [task for _, own in rounds for task in own] == list(range(tasks))
    assert len(rounds) <= ROUNDS_PER_LAP
    schedule = Schedule({"inputs": np.array([1e3, 1e-9, 0], np.float32)})
    sent = [schedule.rows(round_)["inputs"].tolist() for round_, _ in rounds]
    assert sent == [[0]] * (len(rounds) - 1) + [[0, 1, 2]]


@pytest.mark.parametrize(("uses", "period"), [(5, 1), (0.6, 1), (0.4, 2), (0.2, 4), (0.1, 8)])
def test_rarer_rows_are_exchanged_less_often(uses, period):
    rounds = [round_ for round_, _ in rounds_of(range(ROUNDS_PER_LAP * 10), 1)]
    schedule = Schedule({"inputs": np.array([uses * MAX_USES / 10])})
    due = [round_.number + 1 for round_ in rounds if len(schedule.rows(round_)["inputs"])]
    assert due == list(range(period, ROUNDS_PER_LAP + 1, period))


def test_laps_start_short_and_grow_to_an_epoch():
    sizes = [lap_size(2**16, 8, done) for done in (0, 2**12, 2**20)]
    assert sizes[0] == 8 * ROUNDS_PER_LAP < sizes[1] < sizes[2] == 2**16
