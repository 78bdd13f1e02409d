import pytest

import ascend_sim as sim
from ascend_sim.studies.compare.differences import consecutive_differences as compare
from ascend_sim.studies.compare.view import tie_rule


def pair(accuracy):
    chip, shape = {"extends": "A2", "accuracy": accuracy}, {"m": 256, "n": 256, "k": 1024}
    return [sim.run(shape | {"chip": chip, "schedule": {"static_tiling": static}}) for static in (False, True)]


def error(percent):
    return {"gain": {"runs": 9, "median_percent": percent, "p90_percent": percent}}


def test_it_names_the_change_and_the_pipe_that_gained():
    before, after = pair(error(0.001))
    (step,) = compare([before, after])
    assert (step.verdict, step.changes) == ("faster", {"schedule.static_tiling": (False, True)})
    assert next(iter(step.pipes_us)) == "scalar"
    assert sum(step.critical_path_us.values()) == pytest.approx(after.time_us - before.time_us, abs=0.01)
    assert compare([after, before])[0].verdict == "slower"


def test_a_gain_inside_the_models_error_is_a_tie():
    assert compare(pair(error(500)))[0].verdict == "tie"


def test_without_a_measured_error_it_says_so():
    steps = compare(pair({}))
    assert steps[0].verdict == "faster"
    assert "not been measured" in tie_rule(steps)


def test_the_wait_on_the_unit_flag_is_a_stall_and_not_busy_time():
    before, after = (sim.run({"m": 512, "n": 512, "k": 512, "schedule": {"unit_flag": on}}) for on in (False, True))
    (step,) = compare([before, after])
    old, new = (next(each for each in run.breakdown.pipes if each.pipe == "fixpipe") for run in (before, after))
    assert after.fixpipe_us > 1.1 * new.busy_us
    assert step.pipes_us["fixpipe"] == new.busy_us - old.busy_us
