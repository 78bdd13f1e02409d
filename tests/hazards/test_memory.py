"""Exact bytes, bounds, and bytes that nobody wrote."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_sim import asc
from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32, INT8
from ascend_sim.hardware.units import Space
from ascend_sim.hazards.footprints import footprint, layout_of
from ascend_sim.hazards.regions import TrackedMemory
from ascend_sim.isa.view import View
from hazards.kernels import (
    Event,
    Pos,
    codes,
    cube_kernel,
    fractals,
    integers,
    local,
    mmad,
    order,
    run,
    store,
    tensor,
    to_l1,
)
from strategies import seeded

views = st.builds(
    View, st.just(Space.UB), st.integers(0, 6000), st.sampled_from([INT8, FLOAT16, FLOAT32]), st.integers(1, 20),
    st.integers(1, 20), st.integers(0, 40), st.sampled_from([0, 8]), st.integers(0, 200), st.sampled_from([0, 500]),
)  # fmt: skip


def bytes_of(view):
    size = view.dtype.sizeof()
    elements = (view.offset(row, col) for row in range(view.rows) for col in range(view.cols))
    return {view.address + element * size + byte for element in elements for byte in range(size)}


@seeded(40)
@given(st.lists(views, min_size=8, max_size=16))
def test_regions_are_linked_just_when_they_share_a_byte(some):
    memory = TrackedMemory("UB", Space.UB, 1 << 20, None, {})
    regions = {}
    for index, view in enumerate(some):
        regions[memory.add(index, view.address, footprint(layout_of(view)))] = bytes_of(view)
        if index == 3:
            memory.link_all()
    for region, touched in regions.items():
        assert set(np.arange(region.start, region.end)[region.footprint.index]) == touched
        assert set(region.neighbours) == {other for other in regions if regions[other] & touched}


@asc.jit
def copies_through(x, out, start, loaded, stored):
    buffer = local(asc.float32, Pos.VECIN)
    asc.data_copy(buffer, tensor(x + start), loaded)
    order(Event.MTE2_MTE3)
    asc.data_copy(tensor(out), buffer, stored)


@pytest.mark.parametrize("numerics", [True, False])
@pytest.mark.parametrize(("start", "span"), [(8, "32 to 288"), (-8, "-32 to 224")])
def test_an_access_out_of_bounds_is_one_finding(start, span, numerics):
    x, out = np.ones((2, 64), np.float32)
    (finding,) = run(copies_through, x, out, start, 64, 64, numerics=numerics, blocks=1).findings
    assert finding.code == "out_of_bounds"
    assert f"bytes {span} of x, which has 256" in finding.message


def test_unwritten_bytes_may_not_reach_global_memory():
    x, out = np.ones((2, 64), np.float32)
    (finding,) = run(copies_through, x, out, 0, 56, 64).findings
    assert finding.code == "uninitialized"
    assert "32 bytes that nothing has written, among bytes 224 to 256 of UB" in finding.message
    assert codes(run(copies_through, x, out, 0, 56, 56)) == []


@cube_kernel
def padded_rows(a, c, rows_by_round, m, first=True):
    a1, a2, b2 = local(asc.float16, Pos.A1), local(asc.float16, Pos.A2), local(asc.float16, Pos.B2)
    total = local(asc.float32, Pos.CO1)
    for index, rows in enumerate(rows_by_round):
        to_l1(a1[256 * index :], tensor(a), rows, 16, 16)
        order(Event.MTE2_MTE1)
        fractals(a2, a1, 1, index)
        fractals(b2, a1, 1, index)
        order(Event.MTE1_M)
        mmad(total, a2, b2, m, m, 16, first)
        order(Event.M_MTE1)
        order(Event.M_FIX)
        store(tensor(c), total, m, m, 16)
        order(Event.FIX_M)


def test_padding_may_be_moved_but_not_multiplied():
    a, c = integers(16, 16), np.zeros((16, 16), np.float32)
    assert codes(run(padded_rows, a, c, [10], 10)) == []
    assert codes(run(padded_rows, a, c, [10], 11)) == ["uninitialized"] * 2


def test_padding_spoils_a_buffer_that_was_whole_before():
    a, c = integers(16, 16), np.zeros((16, 16), np.float32)
    assert codes(run(padded_rows, a, c, [16, 16], 16)) == []
    assert codes(run(padded_rows, a, c, [16, 10], 16)) == ["uninitialized"] * 2


def test_accumulating_onto_nothing_is_reported_once():
    (finding,) = run(padded_rows, integers(16, 16), np.zeros((16, 16), np.float32), [16], 16, False).findings
    assert "of L0C" in finding.message and "cmatrix_init_val" in finding.message


@asc.jit
def sums_a_padded_row(x, is_pad, mask):
    row, total = local(asc.float32, Pos.VECIN), local(asc.float32, Pos.VECOUT, 256)
    padding = asc.DataCopyPadExtParams(asc.float32, is_pad, 0, 3, 0.0)
    asc.data_copy_pad(row, tensor(x), asc.DataCopyExtParams(1, 20, 0, 0, 0), padding)
    order(Event.MTE2_V)
    asc.whole_reduce_sum(total, row, [mask, 0], 1, 1, 1, 8)


def test_padding_without_a_value_is_unwritten():
    x = np.ones(5, np.float32)
    (finding,) = run(sums_a_padded_row, x, False, 0b1000_0101).findings
    assert "4 bytes" in finding.message and "is_pad" in finding.message
    assert codes(run(sums_a_padded_row, x, True, 0b1000_0101)) == []
    assert codes(run(sums_a_padded_row, x, False, 0b0001_0101)) == []
