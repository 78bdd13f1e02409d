import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.instructions import CrossWait
from ascend_sim.timing.records import SYNC
from ascend_sim.views.selection import AUTOMATIC, Selection, parse_cores, parse_window
from ascend_sim.views.text_timeline import timeline_lines
from ascend_sim.views.tracks import Tracks

ONE_CORE = {"template": "mdl", "used_core_num": 1, "base_m": 64, "base_n": 64, "base_k": 64, "step_ka": 2}


@pytest.mark.parametrize("size", [256, 2048])
def test_busy_shares_add_up_to_the_pipes_time(size):
    result = sim.run({"m": size, "n": size, "k": size, "schedule": ONE_CORE})
    (track,) = Tracks(result, AUTOMATIC).tracks
    for pipe in (Pipe.MTE2, Pipe.MTE1, Pipe.CUBE):
        shares = track.busy_share(pipe, np.linspace(0, result.time_us, 38))
        assert shares.mean() * result.time_us == pytest.approx(result.pipe_us(pipe), rel=0.005)


@pytest.mark.parametrize(
    "more",
    [
        {"schedule": ONE_CORE},
        {"schedule": ONE_CORE | {"unit_flag": True}},
        {"schedule": ONE_CORE, "chip": "310P"},
        {"schedule": ONE_CORE, "a": "int8", "c": "float16", "epilogue": ["dequant"]},
    ],
)
def test_a_wait_is_tied_to_the_record_that_the_engine_names(more):
    result = sim.run({"m": 128, "n": 192, "k": 512} | more, exact=True)
    tracks, clock, launch = Tracks(result, AUTOMATIC), result.hardware.clock_mhz, result.timeline.launch_cycles
    waits = {
        (each.core, each.pipe, round(each.ready * clock - launch, 2)): each
        for lane in tracks.slices(tracks.whole, 10**5).values()
        for each in lane
        if each.waiting
    }
    matched = []
    for core, run in result.timeline.runs.items():
        for limit, _, end, cause, op in run.log:
            if limit != SYNC:
                continue
            # Scalar's record of a stall points to the set through a record of its own.
            cause = cause[3] if op.pipe == Pipe.SCALAR else cause
            if cause and cause[4]:
                wait = waits[core, op.pipe, round(end, 2)]
                if cause[4].pipe in [pipe for pipe, _ in tracks.sets_of(wait.instruction)]:
                    assert wait.released_by.start * clock - launch == pytest.approx(cause[1])
                    matched.append(wait.instruction)
    assert len(matched) > 20
    assert any(isinstance(each, CrossWait) for each in matched) == ("epilogue" in more)


def test_the_default_window_is_small_and_shows_every_pipe():
    tracks = Tracks(sim.run({"m": 4096, "n": 4096, "k": 4096}), AUTOMATIC)
    lanes = tracks.slices(tracks.window(tracks.readable_us(300)), 1000)
    assert all(any(not each.waiting for each in lane) for lane in lanes.values())
    with pytest.raises(sim.SimError, match="past the limit of 1,000"):
        tracks.slices(tracks.whole, 1000)


def test_text_timeline_follows_the_selection():
    result = sim.run({"m": 512, "n": 512, "k": 512})
    lines = list(timeline_lines(result, Selection(parse_cores("0, 2-2"), parse_window("1:"))))
    assert {line.split()[1] for line in lines[1:-1]} == {"0", "2"}
    assert lines[-1].split()[0] == "1.00"


@pytest.mark.parametrize("text", ["", "5", "9:3", "nan:1", "-1:2", "1:2:3"])
def test_bad_windows(text):
    with pytest.raises(sim.SimError, match="--window"):
        parse_window(text)


@pytest.mark.parametrize("text", ["", "3-1", "one", "1,,2", "-1"])
def test_bad_cores(text):
    with pytest.raises(sim.SimError, match="--cores"):
        parse_cores(text)
