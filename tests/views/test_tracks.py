import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.instructions import CrossWait
from ascend_sim.views.selection import ALL_CORES, AUTOMATIC, Selection, parse_cores, parse_window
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


def test_sync_all_is_released_by_the_core_whose_work_ends_last():
    schedule = {"split_k": 8, "reduce": "workspace"}
    tracks = Tracks(sim.run({"m": 128, "n": 128, "k": 16384, "schedule": schedule}), Selection(ALL_CORES))
    slices = [each for lane in tracks.slices(tracks.whole, 10**5).values() for each in lane]
    waits = [each for each in slices if isinstance(each.instruction, CrossWait)]
    last = max((each for each in slices if each.pipe is Pipe.FIXPIPE), key=lambda each: each.ready)
    assert len(waits) > 8
    for wait in waits:
        assert wait.released_by.core == last.core
        assert last.ready <= wait.released_by.time < wait.ready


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
