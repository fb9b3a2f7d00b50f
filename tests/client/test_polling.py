from wordkiln.client.jobs import Progress
from wordkiln.client.polling import LONGEST_SECONDS, SHORTEST_SECONDS, WATCHED_SECONDS, Pace


def test_a_job_is_polled_more_often_as_it_nears_its_end():
    pace = Pace(watched=False)
    pauses = [pace.pause(Progress(stage="training", seconds_left=left), 0) for left in (60, 1, 0)]
    assert LONGEST_SECONDS == pauses[0] > pauses[1] > pauses[2] == SHORTEST_SECONDS


def test_a_stage_with_no_estimate_is_polled_less_often_as_it_goes_on():
    pace = Pace(watched=True)
    stages = [(None, 100), (None, 160), ("writing", 161)]
    pauses = [pace.pause(Progress(stage=stage), now) for stage, now in stages]
    assert pauses == [SHORTEST_SECONDS, WATCHED_SECONDS, SHORTEST_SECONDS]
