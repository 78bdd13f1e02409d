"""Skipping waves, against booking every transfer."""

from random import Random

import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.hardware.units import Pipe
from ascend_sim.timing.records import FOREVER
from ascend_sim.timing.replay import skip
from ascend_sim.timing.replay.run import replay
from ascend_sim.timing.workload import Workload
from long_runs import KINDS, floors, launch_vector, long_run, vector_kernel

# With few cores and a small L2, a run of many waves is short.
FEW_CORES = [
    {"extends": "A2", "cube_cores": 3, "l2_bytes": 12 << 20, "dram_gbps": 200},
    {"extends": "950", "cube_cores": 2, "l2_bytes": 8 << 20, "dram_gbps": 100},
    "310B",
]
REPACKED = {
    "chip": {"extends": "A2", "cube_cores": 2, "l2_bytes": 12 << 20},
    "m": 768,
    "n": 65792,
    "k": 1024,
    "c": "float16",
}


def both(result):
    workload = Workload(result.program, result.hardware)
    return replay(workload, FOREVER, may_skip=True), replay(workload, FOREVER)


def assert_close(skipped, whole):
    assert skipped.cycles == pytest.approx(whole.cycles, rel=0.02)
    assert sum(skipped.critical_path.values()) == pytest.approx(skipped.cycles)
    assert (skipped.traffic.read, skipped.traffic.written) == (whole.traffic.read, whole.traffic.written)
    assert skipped.traffic.dram_bytes == pytest.approx(whole.traffic.dram_bytes, rel=0.05)
    for core, run in whole.runs.items():
        ours = skipped.runs[core]
        assert [ours.end, *ours.busy] == pytest.approx([run.end, *run.busy], abs=0.02 * whole.end)
        assert sum(ours.stalls.values()) == pytest.approx(sum(run.stalls.values()), abs=0.05 * whole.end)


def test_a_skip_is_within_two_percent_on_generated_runs():
    skips = 0
    for seed, kind in enumerate(KINDS * 2 + ["plain", "batch", "small tiles"] * 2):
        skipped, whole = both(long_run(Random(seed), kind, mmads=25_000, chips=FEW_CORES)[1])
        assert_close(skipped, whole)
        skips += skipped.skipped > 0
    assert skips >= 8


def test_each_phase_between_barriers_skips_its_own_waves():
    result = sim.run(REPACKED)
    skipped, whole = both(result)
    assert "repacked" in result.variant and skipped.skipped > 0.7
    assert_close(skipped, whole)


def test_a_skipped_timeline_has_every_instruction_and_no_hole():
    skipped, whole = both(sim.run(REPACKED))
    core = next(iter(whole.runs))
    ours, real = (
        [each for each in one.intervals(core) if each.pipe is Pipe.CUBE and not each.waiting]
        for one in (skipped, whole)
    )
    assert [each.instruction for each in ours] == [each.instruction for each in real]
    assert [each.start for each in ours] == pytest.approx([each.start for each in real], abs=0.02 * whole.end)


def test_a_skip_that_would_be_wrong_gives_itself_up(monkeypatch):
    # The cores drift apart, and so stop sharing what they read.
    schedule = {"template": "mdl", "order": "n_first", "base_m": 128, "base_n": 128, "step_ka": 2, "step_kb": 2}
    result = sim.run({"chip": "910B4", "m": 7424, "n": 4096, "k": 11264, "cache": "warm", "schedule": schedule})
    assert result.replayed and not result.skipped
    for check in ("MAX_DOUBT", "MAX_DRIFT", "MAX_WAVES_APART", "MAX_UNFORESEEN_DRAM"):
        monkeypatch.setattr(skip, check, FOREVER)
    unchecked = replay(Workload(result.program, result.hardware), FOREVER, may_skip=True)
    assert abs(unchecked.cycles / result.cycles - 1) > 0.02


def test_the_result_says_that_it_skipped():
    result = sim.run({"m": 8192, "n": 8192, "k": 8192, "schedule": {"l1_tile": [128, 256, 256], "order": "swizzle"}})
    assert 0.5 < result.as_dict()["skipped"] < 1 and result.as_dict()["replayed"]
    assert result.timeline.end >= max(floors(result))


def read_and_use(buffer, source):
    asc.data_copy(buffer, source, 2048)
    asc.set_flag(asc.HardEvent.MTE2_V, 0)
    asc.wait_flag(asc.HardEvent.MTE2_V, 0)
    asc.abs(buffer, buffer, 64)


@pytest.mark.parametrize("delay", [0, 30, 1000, 3000])
def test_cores_that_start_their_loop_at_different_times_still_meet_in_l2(delay):
    @asc.jit(auto_sync=False)
    def kernel(x):
        buffer = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 16384)
        for _ in asc.repeat(delay * (asc.get_block_idx() % 2)):
            asc.exp(buffer, buffer, 16384)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        for (source,) in asc.repeat(16000, (x + asc.get_block_idx() * 2048, 0)):
            read_and_use(buffer, source)

    with asc.simulate({"extends": "A2", "cube_cores": 1, "l2_slices": 1}, numerics=False, hazards=False):
        skipped, whole = both(kernel[2](np.empty(4096, np.float32)))
    assert_close(skipped, whole)
    assert skipped.skipped or delay


def test_a_stretch_in_which_one_core_takes_all_the_misses_is_not_taken_for_the_rest():
    row, steps = 24 * 2048, 192

    @asc.template
    def step(buffer, *rows):
        for source in rows:
            for at in range(0, row, 2048):
                read_and_use(buffer, source[at:])

    @asc.jit
    def kernel(x, stretch):
        core, buffer = asc.get_block_idx(), asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 2048)
        (memory := asc.GlobalTensor()).set_global_buffer(x)
        for number in range(steps):
            cold = [core == 0 if stretch <= number < stretch + 20 else each == core for each in (0, 1)]
            step(buffer, *[memory[(2 + 2 * number + each if cold[each] else each) * row :] for each in (0, 1)])

    for stretch in range(20, 170, 30):
        with asc.simulate("A2", numerics=False, hazards=False):
            assert_close(*both(kernel[2](np.empty((2 * steps + 2) * row, np.float32), stretch)))


def test_a_run_that_writes_as_much_as_it_reads_keeps_its_own_order_in_l2():
    # A gap would flip it from reads that evict dirty lines to writes that do, which is 6% slower.
    assert_close(*both(launch_vector(vector_kernel, "310B", 1, 256, 20_000, 2, 1, rolled=False, exact=False)))
