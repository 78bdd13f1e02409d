"""Exact bytes, and bounds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_sim import asc
from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32, INT8
from ascend_sim.hardware.units import Space
from ascend_sim.hazards.footprints import layout_of
from ascend_sim.hazards.regions import TrackedMemory
from ascend_sim.isa.view import View
from hazards.kernels import (
    Event,
    Pos,
    local,
    order,
    run,
    tensor,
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
    memory = TrackedMemory("UB", Space.UB, 1 << 20)
    regions = {}
    for index, view in enumerate(some):
        regions[memory.region((view.address, layout_of(view), None))] = bytes_of(view)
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


@asc.jit
def overruns_in_place():
    pipe, first, second = asc.TPipe(), asc.TBuf(), asc.TBuf()
    pipe.init_buffer(first, 256)
    pipe.init_buffer(second, 256)
    asc.adds(row := first.get(asc.float32), row, 1.0, 64, 2, asc.UnaryRepeatParams())


def test_a_write_into_the_next_buffer_stays_an_error_beside_the_warning_for_its_read():
    (finding,) = run(overruns_in_place).findings
    assert (finding.code, finding.severity) == ("out_of_bounds", "error")


evenly_spaced = st.builds(
    View, st.just(Space.UB), st.integers(0, 200), st.just(INT8), st.integers(1, 6), st.integers(1, 24), st.just(24)
)


@seeded(200)
@given(evenly_spaced, evenly_spaced)
def test_columns_of_one_pitch_are_linked_just_when_they_share_a_byte(first, second):
    memory = TrackedMemory("UB", Space.UB, 1 << 20)
    one, other = (memory.region((view.address, layout_of(view), None)) for view in (first, second))
    memory.link_all()
    assert (one in other.neighbours) == bool(bytes_of(first) & bytes_of(second))


@pytest.mark.parametrize("exact", [False, True])
def test_a_load_that_ends_past_its_array_is_an_error_and_still_gives_numbers(exact):
    @asc.jit
    def scale_by_first(x, y):
        buffer = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 16)
        asc.data_copy(buffer, x, 16)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.muls(buffer, buffer, buffer.get_value(0), 16)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(y, buffer, 16)

    x, y = np.arange(2, 13, dtype=np.float32), np.zeros(16, np.float32)
    with asc.simulate("A2", exact=exact):
        result = scale_by_first[1](x, y)
    assert [each.code for each in result.findings if each.severity == "error"] == ["out_of_bounds"]
    assert np.array_equal(y[:11], 2 * x) and np.isnan(y[11:]).all()
