"""Faults that kernel engineers have reported in public, each beside its fixed twin."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import ascend_sim as sim
from ascend_sim import asc
from hazards.kernels import (
    Event,
    PipeID,
    Pos,
    codes,
    cube_kernel,
    cube_then_vector,
    double_buffered,
    fractals,
    integers,
    local,
    mixed_kernel,
    mmad,
    order,
    product,
    run,
    source_of,
    store,
    tensor,
    to_l0a,
    to_l1,
    up,
)


@cube_kernel
def four_rounds(a, sets, waits_at_end):
    a1, a2 = local(asc.float16, Pos.A1), local(asc.float16, Pos.A2)
    asc.set_flag(Event.MTE1_MTE2, 0)
    for index in range(4):
        asc.wait_flag(Event.MTE1_MTE2, 0)
        to_l1(a1, tensor(a), 16, 16, 16)
        order(Event.MTE2_MTE1)
        fractals(a2, a1, 1)
        if index < sets:
            asc.set_flag(Event.MTE1_MTE2, 0)  # hands the slot back
    if waits_at_end:
        asc.wait_flag(Event.MTE1_MTE2, 0)


def test_a_set_behind_a_branch_hangs_in_the_round_that_misses_it():
    (hang,) = run(four_rounds, integers(16, 16), 2, False).findings
    assert (hang.code, source_of(hang)) == ("deadlock", "asc.wait_flag(Event.MTE1_MTE2, 0)")
    for fact in ("MTE2 of cube 0", "MTE1_MTE2 id 0", "round 3", "3 sets against 4 waits", "behind it: MTE1"):
        assert fact in hang.message
    assert codes(run(four_rounds, integers(16, 16), 3, False)) == []


def test_a_set_that_is_never_consumed_is_reported_at_the_exit():
    (left,) = run(four_rounds, integers(16, 16), 4, False).findings
    assert left.code == "flag_left_set"
    assert source_of(left).endswith("# hands the slot back")
    assert codes(run(four_rounds, integers(16, 16), 4, True)) == []


def test_an_l1_slot_refilled_too_early_races_although_the_numbers_are_right():
    a, b, c = integers(16, 512, dtype=bfloat16), integers(64, 512, dtype=bfloat16), np.zeros((16, 64), np.float32)
    arguments = a, b, c, 16, 64, 512, 16, 64, 128
    (race,) = run(double_buffered, *arguments, Event.MTE1_MTE2).findings
    assert np.array_equal(c, product(a, b))
    assert (race.code, source_of(race)) == ("race", "asc.data_copy(dst, src, params)")
    assert race.message.startswith("write after read on bytes 0 to 4,096 of L1: MTE2 of cube 0")
    # Each K step runs this line twice, for A and for B, and each of the two callers counts its own rounds.
    for fact in ("(round 2, called from", "read by MTE1 at kernels.py:", "(round 0,", "MTE1_MTE2", "(4 times)"):
        assert fact in race.message
    assert codes(run(double_buffered, *arguments)) == []


@asc.jit
def wait_inside_a_loop(x, rounds):
    buffer = local(asc.float32, Pos.VECIN)
    asc.data_copy(buffer, tensor(x), 64)
    for _ in range(rounds):
        order(Event.MTE2_V)
    asc.relu(buffer, buffer, 64)


def test_a_wait_in_a_loop_that_never_runs_leaves_a_race():
    (race,) = run(wait_inside_a_loop, np.ones(64, np.float32), 0).findings
    assert source_of(race) == "asc.relu(buffer, buffer, 64)"
    assert race.message.startswith("read after write on bytes 0 to 256 of UB")
    assert f"MTE2 at test_reports.py:{race.line - 3} " in race.message
    assert race.message.endswith(
        f"put set_flag of MTE2_V after test_reports.py:{race.line - 3} and its wait_flag before"
        f" test_reports.py:{race.line}, with id 0, or use a TQue's enque and deque"
    )
    assert [(each.does, each.line, each.core, each.pipe, each.round) for each in race.parties] == [
        ("write", race.line - 3, "vector 0.0", "mte2", 0),
        ("read", race.line, "vector 0.0", "vector", 0),
    ]
    assert codes(run(wait_inside_a_loop, np.ones(64, np.float32), 1)) == []


@pytest.mark.parametrize("chip", ["A2", {"extends": "A2", "vector_setup_cycles": 0, "mmad_setup_cycles": 9999}])
def test_a_cube_that_never_waits_for_a_free_slot_races_whatever_the_speeds(chip):
    a, b = integers(16 * 128, 16), integers(128, 16)
    slots, c = np.zeros((2, 128, 128), np.float32), np.zeros((16 * 128, 128), np.float32)
    race, overflow = run(cube_then_vector, a, b, slots, c, 128, 16, False, chip=chip).findings
    assert (race.code, overflow.code) == ("race", "flag_overflow")
    assert race.message.startswith("write after read on bytes 32,768 to 65,536 of slots: Fixpipe of cube 0")
    for fact in ("(round 2, called from", "MTE2 of vector 0.1", "(round 0", "cross_core_set_flag from PIPE_MTE2"):
        assert fact in race.message
    assert codes(run(cube_then_vector, a, b, slots, c, 128, 15, False, chip=chip)) == ["race"]
    assert codes(run(cube_then_vector, a, b, slots, c, 128, 16, True, chip=chip)) == []
    assert np.array_equal(c, 2 * product(a, b))


@mixed_kernel
def experts(signals_per_tile):
    for rows in (32, 0, 16, 0):
        if asc.ascend_is_aiv():
            asc.cross_core_wait_flag(0, 2, PipeID.PIPE_MTE2)
            continue
        for _ in range(0, rows, 128) if signals_per_tile else [0]:
            asc.cross_core_set_flag(0, 2, PipeID.PIPE_FIX)


def test_an_expert_with_no_tokens_that_never_signals_hangs_its_consumer():
    (hang,) = run(experts, True, chip="A3").findings
    assert hang.code == "deadlock"
    assert source_of(hang).startswith("asc.cross_core_wait_flag")
    for fact in ("cross-core flag 0 from cube 0", "2 sets against 4 waits", "on 2 cores"):
        assert fact in hang.message
    assert codes(run(experts, False, chip="A3")) == []


@pytest.mark.parametrize("groups", [[32, 0, 16, 0], [0, 0, 0, 0]])
def test_the_built_in_grouped_matmul_finishes_with_empty_groups(groups):
    scenario = {"chip": "A3", "op": "grouped_matmul", "groups": groups, "n": 256, "k": 256, "a": "int8", "b": "int8"}
    result = sim.run(scenario | {"c": "float16", "epilogue": ["dequant"]}, check=True)
    assert not result.failed


@cube_kernel
def ragged_k(a, b, c, k, step, pads):
    """64 x 128, one K tile at a time, each in memory of its own."""
    dtype, c0 = a.dtype, 32 // a.dtype.sizeof()
    total = local(c.dtype, Pos.CO1, 0, 64 * 128)
    for index, at in enumerate(range(0, k, step)):
        length = min(step, k - at)
        count = up(length, c0) // c0 if pads else length // c0
        a1, b1 = (local(dtype, Pos.A1, (2 * index + side) * 32768, 16384) for side in (0, 1))
        a2, b2 = (local(dtype, position, index * 32768, 16384) for position in (Pos.A2, Pos.B2))
        to_l1(a1, tensor(a + at), 64, length, k)
        to_l1(b1, tensor(b + at), 128, length, k)
        order(Event.MTE2_MTE1)
        to_l0a(a2, a1, 64, count)
        fractals(b2, b1, 8 * count)
        order(Event.MTE1_M)
        mmad(total, a2, b2, 64, 128, length, first=at == 0)
    order(Event.M_FIX)
    store(tensor(c), total, 64, 128)


@pytest.mark.parametrize(
    ("dtype", "wide", "k", "step"), [(np.float16, np.float32, 200, 128), (np.int8, np.int32, 80, 48)]
)
def test_fractal_offsets_from_an_unpadded_k_read_unwritten_memory(dtype, wide, k, step):
    a, b, c = integers(64, k, dtype=dtype), integers(128, k, dtype=dtype), np.zeros((64, 128), wide)
    left, right = run(ragged_k, a, b, c, k, step, False).findings
    assert left.code == right.code == "uninitialized"
    assert "of L0A" in left.message and "of L0B" in right.message and "padded" in right.message
    assert codes(run(ragged_k, a, b, c, k, step, True)) == []
    assert np.array_equal(c, product(a, b))


@cube_kernel
def one_row(a, b, c, flat):
    a1, b1 = local(asc.float16, Pos.A1), local(asc.float16, Pos.B1, 8192, 8192)
    a2, b2, total = local(asc.float16, Pos.A2), local(asc.float16, Pos.B2, 0, 8192), local(asc.float32, Pos.CO1)
    asc.data_copy(a1, tensor(a), 256) if flat else to_l1(a1, tensor(a), 1, 256, 256)
    to_l1(b1, tensor(b), 32, 256, 256)
    order(Event.MTE2_MTE1)
    fractals(a2, a1, 1 if flat else 16)
    fractals(b2, b1, 32)
    order(Event.MTE1_M)
    mmad(total, a2, b2, 1, 32, 256)
    order(Event.M_FIX)
    store(tensor(c), total, 1, 32)


def test_one_row_in_fractal_order_is_not_what_gemv_reads():
    a, b, c = integers(1, 256), integers(32, 256), np.zeros((1, 32), np.float32)
    (finding,) = run(one_row, a, b, c, False).findings
    assert finding.code == "uninitialized"
    for fact in ("480 bytes", "bytes 32 to 512 of L0A", "unwritten from L1", "GEMV"):
        assert fact in finding.message
    assert codes(run(one_row, a, b, c, True)) == []
    assert np.array_equal(c, product(a, b))


@cube_kernel
def first_of_sixteen_rows(a, b, c, m, packed):
    a1, b1 = local(asc.float16, Pos.A1), local(asc.float16, Pos.B1, 8192, 8192)
    a2, b2, total = local(asc.float16, Pos.A2), local(asc.float16, Pos.B2, 0, 8192), local(asc.float32, Pos.CO1)
    asc.data_copy(a1, tensor(a), 4096) if packed else to_l1(a1, tensor(a), 16, 256, 256)
    to_l1(b1, tensor(b), 32, 256, 256)
    order(Event.MTE2_MTE1)
    fractals(a2, a1, 16)
    fractals(b2, b1, 32)
    order(Event.MTE1_M)
    mmad(total, a2, b2, m, 32, 256)
    order(Event.M_FIX)
    store(tensor(c), total, 1, 32)


@pytest.mark.parametrize(("packed", "severity"), [(False, "error"), (True, "warning")])
def test_fractal_order_is_found_although_all_sixteen_rows_are_written(packed, severity):
    a, b, c = integers(16, 256), integers(32, 256), np.zeros((1, 32), np.float32)
    given = a.reshape(16, 16, 16).swapaxes(0, 1).copy() if packed else a
    (finding,) = run(first_of_sixteen_rows, given, b, c, 1, packed).findings
    assert (finding.code, finding.severity, source_of(finding)[:8]) == ("gemv_layout", severity, "asc.mmad")
    assert not np.array_equal(c, product(a[:1], b))
    assert codes(run(first_of_sixteen_rows, given, b, c, 16, packed)) == []
    assert np.array_equal(c, product(a[:1], b))


@cube_kernel
def short_row_next_to_b(a, b, c):
    a1, b1 = local(asc.float16, Pos.A1), local(asc.float16, Pos.B1, 64)
    a2, b2, total = local(asc.float16, Pos.A2), local(asc.float16, Pos.B2), local(asc.float32, Pos.CO1)
    asc.data_copy(a1, tensor(a), 32)
    to_l1(b1, tensor(b), 16, 32, 32)
    order(Event.MTE2_MTE1)
    fractals(a2, a1, 1)
    fractals(b2, b1, 2)
    order(Event.MTE1_M)
    mmad(total, a2, b2, 1, 16, 32)
    order(Event.M_FIX)
    store(tensor(c), total, 1, 16)


def test_a_flat_row_may_share_its_fractal_with_other_data():
    a, b, c = integers(1, 32), integers(16, 32), np.zeros((1, 16), np.float32)
    assert codes(run(short_row_next_to_b, a, b, c)) == []
    assert np.array_equal(c, product(a, b))


def test_a_barrier_after_every_mmad_is_correct_but_slower():
    a, b = integers(640, 1024), integers(1024, 1024)
    results = []
    for drain_each_step in (False, True):
        c = np.zeros((640, 1024), np.float32)
        results.append(run(double_buffered, a, b, c, 640, 1024, 1024, 128, 256, 64, None, drain_each_step, blocks=4))
        assert results[-1].findings == []
        assert np.array_equal(c, product(a, b))
    lost_us = results[1].time_us - results[0].time_us
    barriers = [[s for pipe in r.breakdown.pipes for s in pipe.stalls if s.waits_for == "barrier"] for r in results]
    assert barriers[0] == []
    (stall,) = barriers[1]
    assert source_of(stall) == "asc.pipe_barrier(PipeID.PIPE_ALL)"
    assert 0 < lost_us <= stall.us


@asc.jit
def two_loads(x, second_id):
    buffer = local(asc.float32, Pos.VECIN)
    asc.data_copy(buffer, tensor(x), 32)
    asc.set_flag(Event.MTE2_V, 0)
    asc.data_copy(buffer[32:], tensor(x + 32), 32)
    asc.set_flag(Event.MTE2_V, second_id)
    asc.wait_flag(Event.MTE2_V, 0)
    asc.wait_flag(Event.MTE2_V, second_id)
    asc.relu(buffer, buffer, 64)


def test_a_flag_set_twice_without_a_wait_names_both_sets():
    (twice,) = run(two_loads, np.ones(64, np.float32), 0).findings
    assert (twice.code, source_of(twice)) == ("flag_set_twice", "asc.set_flag(Event.MTE2_V, second_id)")
    assert f"test_reports.py:{twice.line - 2}" in twice.message
    assert codes(run(two_loads, np.ones(64, np.float32), 1)) == []
