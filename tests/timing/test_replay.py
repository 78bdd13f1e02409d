"""The replay against stepping, which defines the model."""

from random import Random

import pytest
from hypothesis import given

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.timing.records import FOREVER
from ascend_sim.timing.replay.run import replay
from ascend_sim.timing.replay.transitions import NotReplayable, ops_after_others
from ascend_sim.timing.stepping import step
from ascend_sim.timing.workload import Workload
from long_runs import KINDS, floors, long_run
from random_programs import random_chip, random_program
from strategies import scenarios, seeded

AWKWARD = scenarios(ops=("matmul", "batch_matmul", "grouped_matmul"), epilogues=((), (), ("gelu",), ("swiglu",)))


def by_pipe(timeline, core):
    return sorted(timeline.intervals(core), key=lambda each: each.pipe)


def assert_replay_equals_stepping(program, chip):
    workload = Workload(program, chip)
    replayed, stepped = replay(workload, FOREVER), step(workload)
    assert replayed.traffic == stepped.traffic
    for core, run in stepped.runs.items():
        ours = replayed.runs[core]
        assert (ours.end, ours.busy, ours.trailing, ours.spent) == (run.end, run.busy, run.trailing, run.spent)
        assert by_pipe(replayed, core) == by_pipe(stepped, core)
    assert sum(replayed.critical_path.values()) == sum(stepped.critical_path.values()) == stepped.cycles
    return replayed, stepped


@pytest.mark.parametrize("seed", range(40))
def test_replay_equals_stepping_on_random_ops_and_chips(seed):
    rng = Random(seed)
    chip = random_chip(rng)
    assert_replay_equals_stepping(random_program(rng, chip), chip)


@seeded(60)
@given(AWKWARD)
def test_replay_equals_stepping_on_awkward_scenarios(scenario):
    result = sim.run(scenario)
    assert_replay_equals_stepping(result.program, result.hardware)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", KINDS)
def test_the_default_equals_stepping_on_long_runs_and_keeps_to_its_floors(kind, seed):
    run, default = long_run(Random(f"{kind} {seed}"), kind, mmads=9000)
    stepped = run(exact=True)
    assert not stepped.replayed and not default.skipped
    assert (default.cycles, default.bound, default.breakdown.pipes) == (
        stepped.cycles,
        stepped.bound,
        stepped.breakdown.pipes,
    )
    # Where two paths are equally long, the engines may take different ones.
    assert default.timeline.critical_path == pytest.approx(stepped.timeline.critical_path, abs=0.005 * stepped.cycles)
    assert default.timeline.end >= max(floors(default))


@seeded(60)
@given(AWKWARD)
def test_no_run_beats_dram_the_cube_or_its_busiest_pipe(scenario):
    result = sim.run(scenario | {"chip": {"extends": scenario["chip"], "l2_bytes": 1 << 15, "dram_gbps": 40}})
    assert result.timeline.end >= max(floors(result))
    assert all(max(run.busy) <= run.end for run in result.timeline.runs.values())


def test_a_large_c_is_written_no_faster_than_dram_allows():
    result = sim.run({"m": 16384, "n": 16384, "k": 64, "chip": "950"})
    assert result.replayed and result.bound == "dram"
    assert result.time_us > (4 * 16384**2 - result.hardware.l2_bytes) / 1600e3


def test_a_loop_is_derived_only_a_few_times_over():
    result = sim.run({"m": 4096, "n": 4096, "k": 4096, "schedule": {"l1_tile": [128, 256, 256]}})
    workload = Workload(result.program, result.hardware)
    assert workload.ops > 300_000 and replay(workload, max_derived_ops=1000).cycles == result.cycles
    with pytest.raises(NotReplayable):
        replay(workload, max_derived_ops=100)


def test_jobs_that_follow_each_other_in_no_order_count_as_derived_again():
    def again(groups):
        result = sim.run(
            {"op": "grouped_matmul", "groups": groups, "n": 256, "k": 64, "schedule": {"used_core_num": 1}}
        )
        return ops_after_others(Workload(result.program, result.hardware))

    sizes = [8, 24, 40, 56] * 30
    assert again(Random(0).sample(sizes, len(sizes))) > 10 * again(sizes)


def test_a_wait_before_its_set_is_left_to_stepping():
    @asc.jit
    def kernel():
        for _ in asc.repeat(20_000):
            asc.wait_flag(asc.HardEvent.MTE2_V, 0)
            asc.set_flag(asc.HardEvent.MTE2_V, 0)

    with asc.simulate("A2", numerics=False, hazards=False):
        result = kernel[1]()
    assert not result.replayed and result.cycles > 40_000


def test_a_run_too_long_to_step_says_why_it_cannot_be_replayed():
    @asc.jit
    def kernel():
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)
        for _ in asc.repeat(60_000_000):
            asc.pipe_barrier(asc.PipeID.PIPE_V)

    with asc.simulate("A2", numerics=False, hazards=False), pytest.raises(sim.SimError, match=r"py:\d+ has no set"):
        kernel[1]()


@pytest.mark.parametrize(("outer", "inner"), [(10**12, 1), (2, 10**9)])
def test_a_loop_that_is_too_long_to_time_is_refused_at_once(outer, inner):
    @asc.jit
    def kernel():
        for _ in asc.repeat(outer):
            for _ in asc.repeat(inner):
                asc.pipe_barrier(asc.PipeID.PIPE_V)

    with asc.simulate("A2", numerics=False, hazards=False), pytest.raises(sim.SimError, match="time fewer rounds"):
        kernel[1]()
