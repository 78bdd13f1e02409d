"""The parts of the headers that are a kernel's own scalar code, and the vendor's undocumented forms."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.cpp.compiler import HEADERS
from ascend_sim.cpp.header_names import other_headers


@pytest.fixture(scope="module")
def kernels():
    return sim.load_kernels(Path(__file__).parent / "programs/utilities.asc")


def test_a_nested_layout_gives_the_offsets_of_fractals(kernels):
    offsets = np.zeros(32 * 24 + 1, np.uint32)
    assert not kernels.fractal_offsets[1](offsets).failed
    expected = np.arange(32 * 24).reshape(3, 32, 8).transpose(1, 0, 2)
    assert offsets.tolist() == [*expected.flat, 32 * 24]


def test_the_limits_of_floats_are_numpys(kernels):
    arrays = [np.zeros(7, each) for each in (np.float16, ml_dtypes.bfloat16, np.float32)]
    assert not kernels.limits[1](*arrays).failed
    for each in arrays:
        info = ml_dtypes.finfo(each.dtype)
        expected = info.max, info.min, info.smallest_normal, info.smallest_subnormal, np.inf, -np.inf, np.nan
        np.testing.assert_array_equal(each.astype(float), list(map(float, expected)))


def as_bfloat16(kernels, values, nudge=0.0):
    out = np.zeros((len(values), 3), ml_dtypes.bfloat16)
    assert not kernels.to_bfloat16[1](np.float32(values), out, len(values), nudge).failed
    return out.astype(np.float32).T


def test_scalar_code_rounds_to_bfloat16_as_ml_dtypes_does(kernels):
    edges = [0, 1 + 2**-8, 1 + 3 * 2**-8, 2 - 2**-9, np.finfo(np.float32).max, np.inf, np.nan]
    random = np.random.default_rng(0)
    values = np.float32([*edges, *np.negative(edges), *np.ldexp(random.normal(size=64), random.integers(-99, 99, 64))])
    for each in as_bfloat16(kernels, values):
        np.testing.assert_array_equal(each, values.astype(ml_dtypes.bfloat16).astype(np.float32))


@pytest.mark.parametrize(("tie", "nudge"), [(1 + 2**-8, 2**-40), (1 + 3 * 2**-8, -(2**-40))])
def test_a_double_beside_a_tie_is_rounded_to_bfloat16_only_once(kernels, tie, nudge):
    assert as_bfloat16(kernels, [tie, -tie], nudge)[1:].tolist() == [[1 + 2**-7, -1 - 2**-7]] * 2


def test_the_undocumented_forms_do_what_the_documented_ones_do(kernels):
    values = np.arange(16, dtype=np.float32)
    assert not kernels.undocumented[1](values).findings
    assert values.tolist() == [0, 2, 4, 6, 8, *range(5, 16)]


def test_a_queue_takes_the_addresses_and_lengths_that_it_is_given(kernels):
    out = np.zeros(4, np.uint32)
    assert not kernels.placed_queue[1](out).findings
    assert out.tolist() == [256, 256, 4096, 16]


def test_each_other_name_of_a_header_leads_to_one_and_hides_none():
    for file in (folder := other_headers()).rglob("*.h"):
        assert (HEADERS / file.read_text().split('"')[1]).is_file()
        assert not (HEADERS / file.relative_to(folder)).exists()


def test_an_accumulator_that_is_only_declared_starts_l0c(kernels):
    a, c = np.random.default_rng(0).integers(-4, 4, (16, 16)).astype(np.float16), np.zeros((16, 16), np.float32)
    assert not kernels.unplaced_accumulator[1](a, c).findings
    np.testing.assert_array_equal(c, a @ a)


def test_a_fault_at_the_cube_cores_first_call_is_not_taken_for_having_no_work(kernels):
    with asc.simulate():
        assert [each.code for each in kernels.misplaced_operands[1]().findings] == ["no_path"]
