import pytest

from ascend_sim.runner.result import PIPE_KEYS
from ascend_sim.studies.sweep.cliffs import _causes

ROW = dict.fromkeys(PIPE_KEYS, 0.0) | {"time_us": 100.0, "cube_us": 50.0, "bound": "cube"}
ROW |= {"waves": 1, "busy_cores": 4, "blocks": 4, "row_alignment": 512, "dram_mb": 1.0}


@pytest.mark.parametrize(
    ("time_us", "cube_us", "cause"),
    [
        (110, 60, "cube busy 50.0 -> 60.0 us"),
        (90, 40, "cube busy 50.0 -> 40.0 us"),
        (90, 60, "the pipes wait less"),
        (110, 40, "the pipes wait more"),
    ],
)
def test_a_pipe_is_the_cause_only_if_it_moved_with_the_time(time_us, cube_us, cause):
    assert _causes(ROW, ROW | {"time_us": time_us, "cube_us": cube_us}, 1.0) == [cause]
