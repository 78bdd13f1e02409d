"""Programs of a few instructions, worked by hand on a chip with round numbers."""

from math import exp

import pytest

from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa.instructions import Vector
from ascend_sim.isa.program import Core
from ascend_sim.lang import cross_core, sync
from ascend_sim.lang.matrices import leave_accumulator, move, multiply, trail_mmad
from ascend_sim.lang.recorder import Recorder, active, scalar_work
from ascend_sim.lang.sync import HardEvent, PipeID
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor
from ascend_sim.runner.device import Device
from ascend_sim.runner.run import launch
from ascend_sim.timing import vector_costs
from ascend_sim.timing.costs import mmad_cost

IDEAL = {"setup_cycles": 0, "latency_cycles": 0, "request_cycles": 0, "miss_cycles_per_kb": 0}
ROUND = {
    "extends": "A2",
    "issue_cycles": 0,
    "vector_call_cycles": 0,
    "flag_cycles": 7,
    "cross_core_cycles": 200,
    "start_per_core_cycles": 0,
    "mixed_start_cycles": 0,
    "scalar_cycles": {"kernel_start": 0, "access": 10},
    "mmad_setup_cycles": 8,
    "mmad_latency_cycles": 50,
    "miss_latency_cycles": 0,
    "l2_slices": 1,
    "l2_bytes_per_cycle": 1e6,
    "clock_mhz": 1000,
    "dram_gbps": 1e9,
    "dram_efficiency": 1,
    "dram_row_overhead_bytes": 0,
    "dram_queue_cycles": 0,
    "shared_miss_cycles_per_kb": 0,
    "paths": {
        "l1_to_l0a": {"bytes_per_cycle": 256, "setup_cycles": 2, "latency_cycles": 40},
        "gm_to_l1": IDEAL | {"bytes_per_cycle": 128},
        "l0c_to_gm": IDEAL | {"bytes_per_cycle": 128},
    },
}
LOAD, MMAD, FIXPIPE = 16384 // 256 + 2, 512 + 8, 131072 // 128


def run(*bodies, kinds=None, **changes):
    chip = load_chip({"extends": ROUND, **changes})
    recorder = Recorder(Device(chip))
    memory = GlobalTensor(recorder.allocate("x", FLOAT32, 1 << 24), FLOAT32)
    for index, body in enumerate(bodies):
        with recorder.start(Core(kinds[index], 0) if kinds else Core(CoreKind.CUBE, index)):
            body(memory)
    return launch(recorder.program, chip, "test")


def end(*bodies, **changes):
    return run(*bodies, **changes).timeline.end


def local(space, dtype=FLOAT16):
    return LocalTensor(dtype, space)


def load():
    move(local(Space.L0A).zz(128, 64), local(Space.L1).nz(128, 64))


def mmad(unit_flag=0):
    c = local(Space.L0C, FLOAT32).nz(128, 256)
    multiply(c, local(Space.L0A).zz(128, 64), local(Space.L0B).nz(256, 64), unit_flag=unit_flag)


def fixpipe(memory):
    move(memory.nd(128, 256), local(Space.L0C, FLOAT32).nz(128, 256))


def read(memory, elements=32768):
    move(local(Space.L1, FLOAT32).nd(1, elements), memory.nd(1, elements))


def flag(event):
    sync.set_flag(event, 0)
    sync.wait_flag(event, 0)


def test_pipes_without_a_flag_run_side_by_side():
    assert end(lambda _: (load(), mmad())) == MMAD + 50


def test_a_flag_waits_for_the_result_and_then_its_own_cycles():
    result = run(lambda _: (load(), flag(HardEvent.MTE1_M), mmad()))
    assert result.timeline.end == LOAD + 40 + 7 + MMAD + 50
    path = result.timeline.critical_path
    assert (path["mte1"], path["sync"], path["cube"]) == (LOAD + 40, 7, MMAD + 50)


def test_latency_overlaps_the_next_instruction_unless_a_barrier_parts_them():
    assert end(lambda _: (mmad(), mmad())) == 2 * MMAD + 50
    assert end(lambda _: (mmad(), sync.pipe_barrier(PipeID.PIPE_M), mmad())) == 2 * (MMAD + 50)
    assert end(lambda _: (mmad(), sync.pipe_barrier(PipeID.PIPE_ALL), load())) == MMAD + 50 + 7 + LOAD + 40


@pytest.mark.parametrize(("n", "published"), [(256, 4209), (256, 4225), (128, 2172)])
def test_eight_chained_mmads_take_the_published_cycles(n, published):
    """asc-devkit's page on UnitFlag: 128 x n x 512 in steps of 64."""
    cost = mmad_cost(128, n, 64, FLOAT16, load_chip("A2"))
    assert 8 * cost.occupancy + cost.latency == pytest.approx(published, rel=0.03)


def test_a_full_queue_stalls_scalar_and_so_starves_another_pipe():
    def body(_):
        for _ in range(6):
            mmad()
        scalar_work("access", 1000)

    # The sixth Mmad is issued when the fourth starts.
    assert end(body, queue_depth=2) == 3 * MMAD + 10_000
    assert end(body, queue_depth=32) == 10_000


def test_the_unit_flag_lets_fixpipe_start_with_the_mmad():
    def trailing(memory):
        mmad(unit_flag=3)
        trail_mmad(0)
        fixpipe(memory)
        leave_accumulator(0)

    assert end(lambda memory: (mmad(), flag(HardEvent.M_FIX), fixpipe(memory))) == MMAD + 50 + 7 + FIXPIPE
    assert end(trailing) == FIXPIPE
    assert end(trailing, paths={"l0c_to_gm": {"bytes_per_cycle": 4096}}) == MMAD + 50


def test_a_wait_may_come_before_its_set_in_the_program():
    body = lambda _: (sync.wait_flag(HardEvent.MTE1_M, 0), mmad(), load(), sync.set_flag(HardEvent.MTE1_M, 0))  # noqa: E731
    assert end(body) == LOAD + 40 + 7 + MMAD + 50


def test_a_cross_core_flag_follows_its_pipe():
    cube = lambda _: (mmad(), cross_core.cross_core_set_flag(0, 2, PipeID.PIPE_M))  # noqa: E731
    vector = lambda _: (cross_core.cross_core_wait_flag(0, 2, PipeID.PIPE_S), scalar_work("access"))  # noqa: E731
    result = run(cube, vector, kinds=[CoreKind.CUBE, CoreKind.VECTOR])
    assert result.timeline.end == MMAD + 50 + 200 + 10
    assert result.timeline.critical_path["cube"] == MMAD + 50


def test_a_hang_is_an_error_that_names_the_blocked_pipe():
    result = run(lambda _: (sync.wait_flag(HardEvent.MTE1_M, 3), mmad()))
    assert result.failed and result.timeline is None
    assert result.findings[0].code == "deadlock"
    assert "Cube" in result.findings[0].message and result.findings[0].file == __file__


def test_cores_share_dram_and_a_second_reader_of_the_same_lines_hits():
    apart = [lambda memory, core=core: read(memory + core * 32768) for core in range(4)]
    assert end(*apart, dram_gbps=64) == 4 * 131072 / 64
    together = run(read, read, read, read, dram_gbps=64)
    assert together.timeline.end == 131072 / 64
    assert together.l2_hit_rate == 0.75
    assert together.timeline.critical_path["dram"] == 131072 / 64


@pytest.mark.parametrize(("l2_bytes", "hit_rate"), [(4 * 131072, 0.5), (3 * 131072, 0)])
def test_a_second_sweep_hits_only_if_all_of_it_fits(l2_bytes, hit_rate):
    result = run(lambda memory: [read(memory + part % 4 * 32768) for part in range(8)], l2_bytes=l2_bytes)
    assert result.l2_hit_rate == hit_rate


def test_a_bypassed_tensor_never_hits():
    def body(memory):
        memory.bypass_l2 = True
        read(memory)
        read(memory)

    assert run(body).l2_hit_rate == 0


@pytest.mark.parametrize(("offset", "reads"), [(0, 1 + 1.5), (32768, 2)])
def test_reads_of_one_address_past_l2_are_dearer_while_they_overlap(offset, reads):
    def past_l2(memory):
        memory.bypass_l2 = True
        read(memory)

    chip = {"dram_gbps": 64, "same_address_slowdown": 0.5}
    assert end(past_l2, lambda memory: past_l2(memory + offset), **chip) == reads * 131072 / 64
    assert end(lambda memory: (past_l2(memory), past_l2(memory + offset)), **chip) == 2 * 131072 / 64


def test_a_write_back_costs_dram_more_than_a_read():
    chip = {"dram_gbps": 64, "l2_bytes": 131072, "dram_write_slowdown": 0.5}
    assert end(fixpipe, lambda memory: read(memory + 32768), **chip) == (1 + 1.5) * 131072 / 64


def test_l2_takes_writes_while_it_answers_reads():
    chip, alone = {"l2_bytes_per_cycle": 64, "l2_write_slowdown": 0}, 131072 / 64
    assert end(fixpipe, lambda memory: read(memory + 32768), **chip) == alone
    assert end(read, read, **chip) == end(fixpipe, fixpipe, **chip) == 2 * alone


@pytest.mark.parametrize(("row_bytes", "places"), [(512, 1024), (512, 64), (128, 64)])
def test_a_miss_waits_in_the_queues_of_a_dram_that_was_lately_busy(row_bytes, places):
    def body(memory):
        read(memory)
        move(local(Space.L1, FLOAT32).nd(rows, row_bytes // 4), (memory + 32768).nd(rows, row_bytes // 4, 256))

    rows, port = 131072 // row_bytes, 131072 / 128
    chip = {"dram_gbps": 256, "dram_queued_requests": places, "l2_fill_bytes": 128}
    window = load_chip("A2").dram_load_window_cycles
    load = 131072 / 256 / window * exp(-port / window)
    waits = max(1, rows / places) * 1000 * load / (1 - load)
    assert end(body, **chip) == 2 * port
    assert end(body, **chip, dram_queue_cycles=1000) == 2 * port + round(waits)


def test_one_tensor_at_two_pitches_shares_its_lines():
    def body(memory):
        move(local(Space.L1, FLOAT32).nd(64, 128), memory.nd(64, 128, 256))
        move(local(Space.L1, FLOAT32).nd(32, 128), memory.nd(32, 128, 512))

    assert run(body).timeline.traffic.dram_read == 64 * 512


def test_dirty_lines_reach_dram_only_when_evicted():
    def body(memory):
        for tile in range(3):
            fixpipe(memory + tile * 32768)

    assert run(body).timeline.traffic.dram_written == 0
    assert run(body, l2_bytes=2 * 131072).timeline.traffic.dram_written == 131072


def test_a_pipe_is_busy_for_the_union_of_its_intervals():
    (core,) = run(lambda _: (mmad(), mmad())).timeline.runs.values()
    assert core.busy[Pipe.CUBE] == 2 * MMAD + 50


def test_equal_fills_from_one_line_are_timed_on_their_own_pipes():
    def fill(space, pipe):
        view = local(space).nd(1, 4096)
        return Vector(pipe, "duplicate", view, (), ("kernel.py", 1), scalar=0)

    (core,) = run(
        lambda _: active().nodes.extend([fill(Space.L1, Pipe.MTE2), fill(Space.L0A, Pipe.MTE1)])
    ).timeline.runs.values()
    assert core.busy[Pipe.MTE1] == core.busy[Pipe.MTE2] > 0


def test_a_cost_that_depends_on_strides_is_not_shared_by_one_line(monkeypatch):
    monkeypatch.setattr(vector_costs, "vector_cost", lambda vector, _: (vector.dst.row_stride, 0, 0))
    views = [local(Space.UB).nd(4, 16, pitch) for pitch in (16, 256)]
    fills = [Vector(Pipe.VECTOR, "duplicate", view, (), ("kernel.py", 1), scalar=0) for view in views]
    assert end(lambda _: active().nodes.extend(fills)) == 16 + 256


def test_cross_core_sets_count_in_the_order_in_which_they_arrive():
    def cube(_):
        mmad()
        cross_core.cross_core_set_flag(0, 2, PipeID.PIPE_M)
        cross_core.cross_core_set_flag(0, 2, PipeID.PIPE_MTE1)

    def vector(_):
        cross_core.cross_core_wait_flag(0, 2, PipeID.PIPE_S)
        scalar_work("access", 100)

    assert end(cube, vector, kinds=[CoreKind.CUBE, CoreKind.VECTOR]) == 200 + 1000


def test_a_short_read_that_passes_a_long_one_still_costs_dram_its_time():
    timeline = run(read, lambda memory: read(memory + 32768, 1024), dram_gbps=64).timeline
    assert [core.end for core in timeline.runs.values()] == [131072 / 64, 4 * 4096 / 64]
    assert timeline.end == timeline.critical_path["dram"] == (131072 + 4096) / 64
