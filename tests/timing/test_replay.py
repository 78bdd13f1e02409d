"""Replay against stepping every instruction, and the laws that both obey."""

import pytest
from hypothesis import given

import ascend_sim as sim
from ascend_sim.hardware.units import Pipe
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import parse_scenario
from ascend_sim.timing.cluster import Lowered
from ascend_sim.timing.fast import replay_segments
from strategies import scenarios, seeded

CATLASS = {"l1_tile": [128, 256, 256], "order": "swizzle"}
LONG_RUNS = {
    "square": {"m": 3072, "n": 3072, "k": 3072, "schedule": CATLASS},
    "ragged": {"m": 2500, "n": 3100, "k": 3000, "b": {"transposed": True}, "schedule": {"template": "mdl"}},
    "decode": {"m": 16, "n": 28672, "k": 8192, "b": {"transposed": True}},
    "mx": {"chip": "350", "m": 4096, "n": 4096, "k": 8192, "a": "mxfp4", "b": {"transposed": True}, "c": "bf16"},
    "epilogue": {"m": 2048, "n": 3072, "k": 4096, "epilogue": ["gelu"], "schedule": CATLASS},
    "mix": {"m": 2048, "n": 3072, "k": 4096, "schedule": {"template": "mdl", "mix_mode": True}},
    "310P": {"chip": "310P", "m": 2048, "n": 4096, "k": 8192, "b": {"format": "NZ"}},
}


@pytest.mark.parametrize("name", LONG_RUNS)
def test_replay_is_within_two_percent_of_stepping(name):
    fast, exact = sim.run(LONG_RUNS[name]), sim.run(LONG_RUNS[name], exact=True)
    assert exact.timeline.exact and not fast.timeline.exact
    assert fast.cycles == pytest.approx(exact.cycles, rel=0.02)
    assert fast.cube_us == pytest.approx(exact.cube_us, rel=0.03)
    assert fast.timeline.traffic.read == exact.timeline.traffic.read
    assert fast.timeline.critical_path["sync"] < 0.05 * fast.cycles
    assert sum(fast.timeline.critical_path.values()) == pytest.approx(fast.cycles, rel=0.01)


def test_a_replayed_timeline_expands_to_every_instruction_of_its_core():
    result = sim.run(LONG_RUNS["square"])
    core, run = next(iter(result.timeline.runs.items()))
    mmads = [each for each in result.timeline.intervals(core) if each.pipe is Pipe.CUBE and not each.waiting]
    assert len(mmads) == 24 * 12 // 24 * 48
    assert all(first.start < second.start for first, second in zip(mmads, mmads[1:], strict=False))  # noqa: RUF007
    assert mmads[-1].end <= run.end


@seeded(60)
@given(scenarios(epilogues=((), (), ("gelu",))))
def test_time_is_at_least_the_busiest_pipe_and_the_critical_path_adds_up(scenario):
    timeline = sim.run(scenario).timeline
    assert all(max(run.busy) <= run.end for run in timeline.runs.values())
    assert sum(timeline.critical_path.values()) == pytest.approx(timeline.cycles)


@seeded(60)
@given(scenarios(epilogues=((), (), ("gelu",))))
def test_replay_moves_the_same_bytes_and_takes_about_as_long_even_on_short_runs(scenario):
    parsed = parse_scenario(scenario)
    replayed = replay_segments(Lowered(make_plan(parsed).record()[0], parsed.chip), segments=10**6)
    stepped = sim.run(scenario, exact=True).timeline
    assert (replayed.traffic.read, replayed.traffic.written) == (stepped.traffic.read, stepped.traffic.written)
    assert replayed.cycles == pytest.approx(stepped.cycles, rel=0.3)
