"""Unit flags, counters and hangs."""

import numpy as np
import pytest

from ascend_sim import asc
from hazards.kernels import (
    Event,
    PipeID,
    Pos,
    codes,
    cube_kernel,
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
)


@cube_kernel
def under_unit_flag(x, c, tiles, on_mmad, on_fixpipe, rows):
    staged, total = local(asc.float16, Pos.A1), local(asc.float32, Pos.CO1)
    a2, b2 = local(asc.float16, Pos.A2), local(asc.float16, Pos.B2)
    asc.data_copy(staged, tensor(x), 1024)
    order(Event.MTE2_MTE1)
    fractals(a2, staged, 4)
    fractals(b2, staged, 4)
    order(Event.MTE1_M)
    for tile in range(tiles):
        mmad(total, a2, b2, 64, 64, 16, unit_flag=on_mmad)
        store(tensor(c + tile * 4096), total, rows, 64, unit_flag=on_fixpipe)


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ((2, 3, 3, 64), []),
        ((1, 2, 3, 64), ["deadlock"]),
        ((2, 3, 2, 64), ["deadlock"]),
        ((1, 3, 2, 64), ["unit_flag"]),
        ((1, 3, 0, 64), ["race", "unit_flag"]),
        ((2, 3, 3, 32), ["unit_flag"]),
        ((1, 3, 3, 32), ["unit_flag"]),
        ((1, 3, 3, 80), ["unit_flag"]),
    ],
)
def test_both_sides_use_the_unit_flag_over_the_same_area(arguments, found):
    result = run(under_unit_flag, integers(1024), np.zeros((2, 4096), np.float32), *arguments)
    assert codes(result) == found
    assert all("unit_flag=3" in each.message for each in result.findings if each.code == "deadlock")


@cube_kernel
def in_column_strips(a, b, c, rounds):
    """Each round gives its number of Mmads and of Fixpipes, and how many of the latter it leaves out."""
    a1, b1, total = local(asc.float16, Pos.A1), local(asc.float16, Pos.B1, 8192), local(asc.float32, Pos.CO1)
    a2, b2 = local(asc.float16, Pos.A2), local(asc.float16, Pos.B2)
    asc.data_copy(a1, tensor(a), 1024)
    asc.data_copy(b1, tensor(b), 1024)
    order(Event.MTE2_MTE1)
    fractals(a2, a1, 4)
    fractals(b2, b1, 4)
    order(Event.MTE1_M)
    for index, (mmads, fixpipes, skipped) in enumerate(rounds):
        for col in range(0, 64, 64 // mmads):
            mmad(total[col * 64 :], a2, b2[col * 16 :], 64, 64 // mmads, 16, unit_flag=3)
        for col in range(0, 64, 64 // fixpipes)[skipped:]:
            store(tensor(c + index * 4096 + col), total[col * 64 :], 64, 64 // fixpipes, 64, unit_flag=3)


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_mmad_and_fixpipe_may_cut_the_same_area_differently(chip):
    rounds = [(1, 4, 0), (1, 2, 0), (4, 1, 0), (1, 1, 0), (2, 4, 0), (4, 2, 0)]
    a, b, c = integers(64, 16), integers(65, 16)[1:], np.zeros((6, 64, 64), np.float32)
    assert codes(run(in_column_strips, a, b, c, rounds, chip=chip)) == []
    assert (c == product(a, b)).all()


def test_a_strip_left_full_hangs_the_next_mmad():
    a, c = integers(64, 16), np.zeros((2, 64, 64), np.float32)
    (finding,) = run(in_column_strips, a, a, c, [(1, 4, 1), (1, 1, 0)]).findings
    assert (finding.code, source_of(finding)[:8]) == ("unit_flag", "asc.mmad")
    assert "marked 16 fractals" in finding.message and "emptied 12" in finding.message


@mixed_kernel
def signals(rounds, window):
    for index in range(rounds):
        if asc.ascend_is_aic():
            if index >= window:
                asc.cross_core_wait_flag(1, 2, PipeID.PIPE_FIX)
            asc.cross_core_set_flag(0, 2, PipeID.PIPE_FIX)
        else:
            asc.cross_core_wait_flag(0, 2, PipeID.PIPE_MTE2)
            if index + window < rounds:
                asc.cross_core_set_flag(1, 2, PipeID.PIPE_MTE2)


@pytest.mark.parametrize("chip", ["A2", "950"])
def test_a_counter_overflows_when_sixteen_sets_can_be_outstanding(chip):
    assert codes(run(signals, 40, 15, chip=chip)) == []
    assert codes(run(signals, 40, 16, chip=chip))[0] == "flag_overflow"


@asc.jit
def never_primed(rounds):
    for _ in range(rounds):
        asc.wait_flag(Event.V_MTE2, 0)
        order(Event.MTE2_V)
        asc.set_flag(Event.V_MTE2, 0)


@pytest.mark.parametrize("rounds", [3, 100])
def test_a_cycle_of_waits_is_one_finding_even_when_a_queue_fills(rounds):
    (hang,) = run(never_primed, rounds, blocks=4).findings
    assert source_of(hang) == "asc.wait_flag(Event.V_MTE2, 0)"
    for fact in (f"{rounds} sets against {rounds} waits", "behind Vector of vector 0.0", "cycle", "on 4 cores"):
        assert fact in hang.message


@mixed_kernel
def each_waits_first():
    asc.cross_core_wait_flag(int(asc.ascend_is_aic()), 2, PipeID.PIPE_S)
    asc.cross_core_set_flag(int(asc.ascend_is_aiv()), 2, PipeID.PIPE_MTE3)


def test_a_cycle_across_cores_names_each_wait_in_it():
    (hang,) = run(each_waits_first).findings
    for fact in ("Scalar of cube 0", "flag 1 from vector 0.0", "flag 0 from cube 0", "cycle"):
        assert fact in hang.message


@asc.jit(kernel_type="MIX_AIV_1_0")
def one_core_returns_early():
    if asc.get_block_idx() != 2:
        asc.sync_all()


def test_a_barrier_that_one_core_skips_names_that_core():
    (hang,) = run(one_core_returns_early, blocks=4).findings
    assert "from vector 1.0" in hang.message and "0 sets against 1 wait." in hang.message


@asc.jit
def drains_before_the_set():
    asc.wait_flag(Event.MTE2_V, 0)
    asc.pipe_barrier(PipeID.PIPE_ALL)
    asc.set_flag(Event.MTE2_V, 0)


def test_a_wait_that_keeps_its_own_set_from_being_issued_is_a_cycle():
    (hang,) = run(drains_before_the_set).findings
    assert "1 set against 1 wait" in hang.message and "cycle" in hang.message


@mixed_kernel
def signals_twice(waits):
    if asc.ascend_is_aic():
        for _ in range(2):
            asc.cross_core_set_flag(3, 2, PipeID.PIPE_FIX)
    else:
        for _ in range(waits):
            asc.cross_core_wait_flag(3)


def test_a_cross_core_set_that_is_never_waited_for_is_a_warning():
    (left,) = run(signals_twice, 1).findings
    assert (left.code, left.severity) == ("flag_left_set", "warning")
    assert "the last one of the sets of cross-core flag 3 by cube 0" in left.message
    assert codes(run(signals_twice, 2)) == []
